use std::fs;

use hedgerow_model::WriteError;

use super::{ANA, BO, Memory, Script, World, finding, script, table, urn};
use crate::Kind::{self, MissingOwner};
use crate::mend::Answer::{Dismiss, Edit, No, Quit, Yes};
use crate::mend::{Journal, MendError, Outcome};
use crate::{Filter, fixed_ids};

fn world() -> World {
    let mut world = World::new();
    world.choices.owner = Some(urn(ANA));
    world
}

#[test]
fn only_a_yes_to_the_value_shown_writes() {
    let edit = |value: &str| Edit(value.to_owned());
    for (answers, outcome, written) in [
        (vec![Yes], Outcome::Verified, vec![ANA]),
        (vec![No, Yes], Outcome::Declined, vec![]),
        (vec![Quit], Outcome::Quit, vec![]),
        (vec![], Outcome::Unanswered, vec![]),
        (vec![edit(BO), Yes], Outcome::Verified, vec![BO]),
        (vec![edit(BO)], Outcome::Unanswered, vec![]),
        (vec![edit("urn:li:corpuser:invented"), Yes], Outcome::Declined, vec![]),
        (vec![edit(table("orders").as_str()), Yes], Outcome::Declined, vec![]),
        (vec![edit("bo"), edit(BO), Yes], Outcome::Verified, vec![BO]),
    ] {
        let world = world();
        assert_eq!(world.mend(MissingOwner, &mut script(&answers)).outcome, outcome, "{answers:?}");
        assert_eq!(*world.memory.values.borrow(), written, "{answers:?}");
        assert_eq!(world.memory.writes.get(), written.len(), "{answers:?}");
    }
}

#[test]
fn nobody_is_asked_about_what_is_gone_or_for_review() {
    let (world, mut person) = (world(), script(&[Yes, Yes]));
    world.memory.edit(table("orders"), |it| it.asset.owners.push(urn(BO)));
    assert_eq!(world.mend(MissingOwner, &mut person).outcome, Outcome::Gone);
    assert_eq!(world.mend(Kind::Orphan, &mut person).outcome, Outcome::ForReview);
    assert_eq!((person.seen.len(), world.memory.writes.get()), (0, 0));
}

#[test]
fn a_dismissed_finding_leaves_later_scans() {
    let world = world();
    let step = world.mend(MissingOwner, &mut script(&[Dismiss("scratch".into())]));
    let scan = world.steward.scan(&Filter::default(), &mut |_, _| ()).unwrap();
    assert_eq!((step.outcome, scan.dismissed), (Outcome::Dismissed, 1));
}

#[test]
fn a_change_during_the_prompt_stops_the_write() {
    type Colleague = fn(&Memory);
    let cases: [(Colleague, Outcome); 4] = [
        (|it| it.set(&[]), Outcome::Conflict),
        (|it| it.edit(table("orders"), |it| it.asset.owners.push(urn(BO))), Outcome::Conflict),
        (|it| it.edit(table("orders"), |it| it.columns.clear()), Outcome::Conflict),
        (|it| drop(it.entities.borrow_mut().remove(&urn(ANA))), Outcome::Failed),
    ];
    for (colleague, outcome) in cases {
        let world = world();
        let mut person = Script { meanwhile: &|| colleague(&world.memory), ..script(&[Yes]) };
        assert_eq!(world.mend(MissingOwner, &mut person).outcome, outcome);
        assert_eq!(world.memory.writes.get(), 0);
    }
}

#[test]
fn only_a_read_makes_a_success_and_the_next_run_settles_the_rest() {
    use Outcome::{Conflict, Failed, NotKept, Unverified, Verified};
    let uncertain = || Some(WriteError::Uncertain("reset".into()));
    for (dropped, error, blind, outcome, settled) in [
        (true, None, false, NotKept, None),
        (true, Some(WriteError::Changed), false, Conflict, None),
        (true, Some(WriteError::Refused("403".into())), false, Failed, None),
        (false, uncertain(), false, Verified, None),
        (true, uncertain(), false, Unverified, Some(NotKept)),
        (false, None, true, Unverified, Some(Verified)),
    ] {
        let world = world();
        world.memory.drops_writes.set(dropped);
        world.memory.write_error.replace(error);
        world.memory.is_blind_after_write.set(blind);
        assert_eq!(world.mend(MissingOwner, &mut script(&[Yes])).outcome, outcome);
        let settle = || {
            let settlements = world.journal().settle(&*world.memory).unwrap();
            settlements.first().map(|it| it.steps[0].outcome)
        };
        if world.memory.is_blind_after_write.get() {
            assert_eq!(settle(), Some(Unverified));
            world.memory.is_blind_after_write.set(false);
        }
        assert_eq!((settle(), settle(), world.memory.writes.get()), (settled, None, 1));
    }
}

#[test]
fn undo_needs_a_yes_and_the_slot_as_we_left_it() {
    let world = world();
    let made = world.mend(MissingOwner, &mut script(&[Yes]));
    let undo = |id: &str, answer| {
        let repair = world.journal().repair(id).unwrap();
        world.round().undo(&repair, &mut script(&[answer])).unwrap().outcome
    };
    let fixed = || fixed_ids(world.steward.state_dir()).unwrap();
    assert_eq!(undo(&made.id, No), Outcome::Declined);
    world.memory.set(&[ANA.into(), BO.into()]);
    assert_eq!(undo(&made.id, Yes), Outcome::Conflict);
    assert_eq!((fixed(), world.memory.writes.get()), (vec![made.finding.id.clone()], 1));
    world.memory.set(&[ANA.into()]);
    assert_eq!(undo(&made.finding.id, Yes), Outcome::Verified);
    assert_eq!((fixed(), world.memory.values.take()), (vec![], vec![]));
    assert!(world.journal().repair(&made.id).unwrap_err().to_string().contains("already undone"));
}

#[test]
fn the_journal_is_locked_survives_a_torn_line_and_refuses_what_it_cannot_read() {
    let world = world();
    let dir = world.steward.state_dir();
    let mut round = world.round();
    round.mend(&finding(MissingOwner), None, &mut script(&[Yes])).unwrap();
    assert!(matches!(Journal::open(dir), Err(MendError::Busy)));
    drop(round);

    let path = dir.join("journal.jsonl");
    let whole = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("{whole}{{\"version\":1,\"rou")).unwrap();
    let record = world.journal().settle(&*world.memory).unwrap().remove(0).record;
    assert!(fs::read_to_string(record.markdown_path).unwrap().contains("interrupted"));
    assert!(fs::read_to_string(&path).unwrap().starts_with(&whole));
    assert_eq!(fixed_ids(dir).unwrap().len(), 1);

    for (line, complaint) in [("{\"version\":3}", "newer"), ("{", ":1: the journal is damaged")] {
        let text = format!("{line}\n{whole}torn");
        fs::write(&path, &text).unwrap();
        assert!(Journal::open(dir).err().unwrap().to_string().contains(complaint));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
