//! Reads a host's JSON payload, keeping whatever came before a fault.

use std::fmt;
use std::io::{self, BufRead, ErrorKind};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::json_size::exceeds;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// Just under a power of two, to which the buffer grows.
const LARGEST_PAYLOAD: usize = 60 << 20;
/// In one field.
const MOST_VALUES: usize = 1_000_000;
/// A host that cannot finish writing may discard the answer, so this much more is read and dropped.
const MOST_DRAINED: usize = 192 << 20;
/// Little time is left for a payload that is late, so only this much of it is parsed.
const MOST_WHEN_LATE: usize = 1 << 20;
const TOOL_INPUT: &str = "tool_input";

#[derive(Clone, Debug, Default)]
pub struct Payload {
    fields: Map<String, Value>,
    /// Why part of it could not be read.
    pub(crate) fault: Option<String>,
}

/// The bytes that have come so far, where the supervisor can see them if the rest never does.
#[derive(Default)]
pub struct Input(RwLock<Vec<u8>>);

impl Input {
    pub fn receive(&self, from: impl BufRead) -> Payload {
        let fault = match self.fill(from) {
            Err(cause) => Some(format!("the hook's input could not be read ({cause})")),
            Ok(..=LARGEST_PAYLOAD) => None,
            Ok(_) => {
                Some(format!("the hook's input is over the limit of {} MiB", LARGEST_PAYLOAD >> 20))
            }
        };
        Payload::of(&self.bytes(), fault)
    }

    pub fn so_far(&self) -> Payload {
        let bytes = self.bytes();
        let fault = "the hook's input was not read within the deadline".to_owned();
        Payload::of(bytes.get(..MOST_WHEN_LATE).unwrap_or(&bytes), Some(fault))
    }

    pub fn bytes(&self) -> RwLockReadGuard<'_, Vec<u8>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frees the memory, unless the supervisor is looking at it.
    pub fn discard(&self) {
        if let Ok(mut bytes) = self.0.try_write() {
            *bytes = Vec::new();
        }
    }

    /// Returns how many bytes came, kept or not.
    fn fill(&self, mut from: impl BufRead) -> io::Result<usize> {
        let mut size = 0;
        while size < LARGEST_PAYLOAD + MOST_DRAINED {
            let chunk = match from.fill_buf() {
                Ok([]) => break,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                chunk => chunk?,
            };
            let kept = chunk.get(..LARGEST_PAYLOAD.saturating_sub(size)).unwrap_or(chunk);
            let mut bytes = self.0.write().unwrap_or_else(PoisonError::into_inner);
            let room = (bytes.len() + kept.len()).next_power_of_two() - bytes.len();
            bytes.try_reserve_exact(room).map_err(io::Error::other)?;
            bytes.extend_from_slice(kept);
            let length = chunk.len();
            from.consume(length);
            size += length;
        }
        Ok(size)
    }
}

impl Payload {
    pub fn read(from: impl BufRead) -> Self {
        Input::default().receive(from)
    }

    fn of(bytes: &[u8], fault: Option<String>) -> Self {
        let mut payload = Self { fault, ..Self::default() };
        payload.parse(&decode_lossy(bytes));
        payload
    }

    fn parse(&mut self, text: &str) {
        if text.trim().is_empty() {
            self.fault.get_or_insert_with(|| "the hook's input is empty".to_owned());
            return;
        }
        let mut json = serde_json::Deserializer::from_str(text);
        let salvage = FieldByField { fields: &mut self.fields, fault: &mut self.fault, top: true };
        if let Err(error) = salvage.deserialize(&mut json).and_then(|()| json.end()) {
            // serde's own message may quote the input, and so a secret.
            let problem = if error.is_eof() { "is cut short" } else { "is not the JSON of a call" };
            let place = format!("line {}, column {}", error.line(), error.column());
            self.fault.get_or_insert_with(|| format!("the hook's input {problem} ({place})"));
        }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key).and_then(Value::as_str).filter(|text| !text.is_empty())
    }

    pub(crate) fn take_tool_response(&mut self) -> Option<Value> {
        self.fields.remove("tool_response")
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.fields.get(key)
    }

    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.to_owned(), value.into());
    }

    /// Replaces a field that holds the first word of a pair with the second.
    pub(crate) fn translate(&mut self, key: &str, words: &[(&str, &str)]) {
        if let Some((_, usual)) = words.iter().find(|(own, _)| self.text(key) == Some(own)) {
            self.set(key, *usual);
        }
    }

    pub(crate) fn argument(&self, key: &str) -> Option<&Value> {
        self.get(TOOL_INPUT)?.get(key)
    }

    pub(crate) fn set_argument(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(Value::Object(input)) = self.fields.get_mut(TOOL_INPUT) {
            input.insert(key.to_owned(), value.into());
        }
    }

    /// Gives each argument that has the first name of a pair the second one too.
    pub(crate) fn copy_arguments(&mut self, names: &[(&str, &str)]) {
        for (own, usual) in names {
            if let Some(value) = self.argument(own).cloned() {
                self.set_argument(usual, value);
            }
        }
    }

    /// Moves the `cwd` of a shell command to the folder that this argument names, if it names one.
    pub(crate) fn enter_folder(&mut self, key: &str) {
        let is_command = self.text("tool_name") == Some("Bash");
        if let Some(folder) = self.argument(key).and_then(Value::as_str).filter(|_| is_command) {
            let cwd = Path::new(self.text("cwd").unwrap_or_default()).join(folder);
            self.set("cwd", cwd.to_string_lossy());
        }
    }

    pub(crate) fn take_tool_input(&mut self) -> Option<Value> {
        self.fields.remove(TOOL_INPUT)
    }
}

/// Reads an object one field at a time, so that a bad field loses only itself.
struct FieldByField<'a> {
    fields: &'a mut Map<String, Value>,
    fault: &'a mut Option<String>,
    top: bool,
}

impl<'de> DeserializeSeed<'de> for FieldByField<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if self.top { from.deserialize_map(self) } else { from.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for FieldByField<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    /// Some hosts send a tool's input as a string of JSON, and Copilot CLI sends a patch bare.
    fn visit_str<E: Error>(self, json: &str) -> Result<(), E> {
        if json.starts_with("*** Begin Patch") {
            self.fields.insert("command".to_owned(), json.into());
            return Ok(());
        }
        serde_json::Deserializer::from_str(json).deserialize_map(self).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.top && key == TOOL_INPUT {
                let mut input = Map::new();
                let outcome = map.next_value_seed(FieldByField {
                    fields: &mut input,
                    fault: self.fault,
                    top: false,
                });
                self.fields.insert(key, Value::Object(input));
                outcome?;
                continue;
            }
            let raw = map.next_value::<&RawValue>()?.get();
            if exceeds(raw, MOST_VALUES) {
                let fault =
                    || format!("the field `{key}` is over the limit of {MOST_VALUES} values");
                self.fault.get_or_insert_with(fault);
                continue;
            }
            match serde_json::from_str(raw).or_else(|_| serde_json::from_str(&mend_surrogates(raw)))
            {
                Ok(value) => drop(self.fields.insert(key, value)),
                Err(_) => {
                    let fault = || {
                        format!(
                            "the field `{key}` is nested over the limit of 128 levels, or malformed"
                        )
                    };
                    self.fault.get_or_insert_with(fault);
                }
            }
        }
        Ok(())
    }
}

/// JavaScript hosts write half of a character as `\ud83d`, which JSON readers refuse.
fn mend_surrogates(json: &str) -> String {
    let is_surrogate = |escape: &str| {
        let unit = escape.strip_prefix('u').and_then(|digits| digits.get(..4));
        unit.and_then(|unit| u16::from_str_radix(unit, 16).ok())
            .is_some_and(|unit| (0xD800..=0xDFFF).contains(&unit))
    };
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, escape)) = rest.split_once('\\') {
        let length = if is_surrogate(escape) { 5 } else { 1 };
        let (body, after) = escape.split_at_checked(length).unwrap_or(("", escape));
        mended.extend([before, "\\", if length == 5 { "ufffd" } else { body }]);
        rest = after;
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Option<String>, Option<String>) {
        let mut payload = Payload::read(text.as_bytes());
        let input = payload.take_tool_input();
        (input.and_then(|input| input["command"].as_str().map(Into::into)), payload.fault)
    }

    #[test]
    fn the_command_survives_a_fault_beside_it() {
        let deep = format!("{}{}", "[".repeat(5_000), "]".repeat(5_000));
        let many = "0,".repeat(MOST_VALUES);
        let quoted = format!(r#"{{"x":["\"{many}"],"tool_input":{{"command":"ls"}}}}"#);
        assert_eq!(read(&quoted), (Some("ls".into()), None));
        for (text, fault) in [
            (r#"{"tool_input":{"command":"ls","description":"li"#.to_owned(), "cut short"),
            (format!(r#"{{"tool_input":{{"x":{deep},"command":"ls"}}}}"#), "`x` is nested"),
            (format!(r#"{{"x":[{many}0],"tool_input":{{"command":"ls"}}}}"#), "1000000 values"),
            (r#"{"tool_input":{"command":"ls"}} trailing"#.to_owned(), "not the JSON"),
        ] {
            let (command, found) = read(&text);
            assert_eq!(command.as_deref(), Some("ls"));
            assert!(found.as_ref().unwrap().contains(fault), "{found:?}");
        }
    }

    #[test]
    fn half_a_character_is_no_fault() {
        let read = read(r#"{"tool_input":{"command":"ls \ud83d \\ud83d"}}"#);
        assert_eq!(read, (Some("ls \u{fffd} \\ud83d".into()), None));
    }
}
