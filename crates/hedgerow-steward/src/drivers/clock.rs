//! The round's time, which stands still while a person thinks.

use std::io;
use std::time::{Duration, Instant};

use super::DriveError;
use crate::mend::{Answer, Person, Question};

pub(super) struct Clock<'a> {
    person: &'a mut dyn Person,
    seconds: u32,
    began: Instant,
    at_prompt: Duration,
}

impl<'a> Clock<'a> {
    pub(super) fn start(seconds: u32, person: &'a mut dyn Person) -> Self {
        Self { person, seconds, began: Instant::now(), at_prompt: Duration::ZERO }
    }

    pub(super) fn left(&self) -> Result<Duration, DriveError> {
        let allowed = Duration::from_secs(self.seconds.into()) + self.at_prompt;
        allowed.checked_sub(self.began.elapsed()).ok_or(DriveError::OutOfTime(self.seconds))
    }
}

impl Person for Clock<'_> {
    fn name(&self) -> String {
        self.person.name()
    }

    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer> {
        let asked = Instant::now();
        let answer = self.person.ask(question);
        self.at_prompt += asked.elapsed();
        answer
    }
}
