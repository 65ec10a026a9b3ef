//! Libraries that change a database with no SQL to be seen: ORMs, MongoDB's driver, dlt, Alembic and dbt.

use hedgerow_model::{Intent, Target};

use super::Python;
use super::value::{Args, Foreign, Value};
use crate::base::{Invocation, Text, listed};
use crate::programs::frameworks;

const WIPES: &str =
    "drop_all drop_database drop_tables drop_collection delete delete_many delete_one drop";
const CHANGES: &str = "create_all add add_all merge save create update get_or_create update_or_create bulk_create bulk_update \
    bulk_save_objects bulk_insert_mappings bulk_update_mappings insert_one insert_many update_one update_many replace_one bulk_write";

impl Python<'_, '_> {
    pub(super) fn orm(&mut self, owner: &Foreign, name: &str, args: &Args, result: &mut Foreign) {
        if !self.walker.executes {
            return;
        }
        let words = |value: &Value| value.items().iter().map(Value::text).collect::<Vec<_>>();
        match name {
            "invoke" if owner.is_within("dbtrunner") => {
                let flags = args.named.iter().filter(|(key, _)| {
                    listed("target profile project_dir profiles_dir select exclude", key)
                });
                let flags = flags.flat_map(|(key, value)| {
                    [Text::from(format!("--{}", key.replace('_', "-"))).into()].into_iter().chain(
                        if value.string().is_some() { vec![value.clone()] } else { value.items() },
                    )
                });
                let line = [Text::from("dbt").into()]
                    .into_iter()
                    .chain(args.value("0 args").items())
                    .chain(flags);
                self.spawn(&Value::list(line.collect()), &Args::default());
            }
            "call_command" => {
                self.start("django-admin", words(&Value::list(args.positional.clone())))
            }
            "upgrade" | "downgrade" | "stamp" if owner.trail == "alembic.command" => {
                self.start("alembic", vec![name.into()])
            }
            "pipeline" if owner.trail == "dlt" => {
                let destination = args.value("destination");
                let named = destination
                    .foreign()
                    .and_then(|it| it.trail.rsplit('.').next())
                    .map_or_else(|| destination.text(), Text::from);
                result.session = self.session_as("dlt", vec![named.between("--destination=", "")]);
            }
            "run" | "load" if owner.trail.starts_with("dlt.pipeline") => {
                self.touch_session(owner.session, Intent::Mutate)
            }
            _ if listed(WIPES, name) => self.change_rows(owner, name, args, Intent::Destructive),
            _ if listed(CHANGES, name) => self.change_rows(owner, name, args, Intent::Mutate),
            "filter" | "all" | "get" | "count" | "values" if owner.is_within("objects") => {
                self.change_rows(owner, name, args, Intent::Read)
            }
            _ => {}
        }
    }

    fn change_rows(&mut self, owner: &Foreign, name: &str, args: &Args, intent: Intent) {
        // What names its table is judged by that name.
        if owner.subject.is_some()
            || args.all().any(|it| it.foreign().is_some_and(|it| it.subject.is_some()))
        {
            return;
        }
        // Data frames have a `drop`, a `merge` and an `update` too.
        let is_ours = owner.is_within("session mongo motor .query")
            && !owner.is_within("spark snowpark pandas read_sql");
        let given = args.all().find_map(|it| it.foreign()?.session).filter(|_| {
            name.starts_with("drop_") || name == "create_all" || owner.is_within("__table__")
        });
        if let Some(session) = given.or(owner.session.filter(|_| is_ours)) {
            // An address that could not be followed is most likely the application's.
            let is_known = self
                .sessions
                .get(session)
                .is_some_and(|it| it.local || it.connections.iter().any(|it| !it.route.is_empty()));
            let usual = if is_known { None } else { self.session_as("flask", Vec::new()) };
            [Some(session), usual].into_iter().for_each(|it| self.touch_session(it, intent));
        } else if owner.trail.split('.').any(|it| it == "objects")
            && self.call.variable(self.walker, "DJANGO_SETTINGS_MODULE").is_some()
        {
            let session = self.session_as("django-admin", Vec::new());
            self.touch_session(session, intent);
        } else if listed("drop_all create_all", name)
            || owner.trail == "sqlalchemy"
            || owner.is_within(".query")
        {
            // These go to whichever database the application has.
            let opened = Vec::from_iter((0..self.sessions.len()).filter(|at| {
                self.sessions.get(*at).is_some_and(|it| it.local || !it.connections.is_empty())
            }));
            let sessions = if opened.is_empty() {
                Vec::from_iter(self.session_as("flask", Vec::new()))
            } else {
                opened
            };
            sessions.into_iter().for_each(|it| self.touch_session(Some(it), intent));
        }
    }

    fn start(&mut self, program: &str, args: Vec<Text>) {
        frameworks::note(
            self.walker,
            program,
            &Invocation { args, ..Invocation::bare(program, &self.call.env) },
        );
    }

    /// A session on whatever that program would connect to.
    fn session_as(&mut self, program: &str, args: Vec<Text>) -> Option<usize> {
        // Settings that use the ORM would be read without end.
        if self.is_settings {
            return None;
        }
        let call = Invocation { args, ..Invocation::bare(program, &self.call.env) };
        let session = self.walker.nested(|walker| {
            frameworks::connect(walker, program, &call);
            walker.session()
        });
        Some(self.open_session(session))
    }

    fn touch_session(&mut self, session: Option<usize>, intent: Intent) {
        let Some(session) = session.and_then(|it| self.sessions.get(it)) else { return };
        self.reached += 1;
        let outer = std::mem::replace(&mut self.walker.connections, session.connections.clone());
        self.walker.touch_database(Target::Namespace, intent);
        self.walker.connections = outer;
    }

    /// Code that logs in to a client's server reads there at least, whatever it does that is not seen.
    pub(super) fn touch_unused(&mut self) {
        for connection in self.sessions.iter().skip(1).flat_map(|it| &it.connections) {
            if self
                .walker
                .action
                .touches
                .iter()
                .all(|it| it.connection.as_ref() != Some(connection))
            {
                self.walker.touch_server(connection, Intent::Read, &self.call.program);
            }
        }
    }
}
