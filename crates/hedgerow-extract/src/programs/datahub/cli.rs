//! The `datahub` command.

use hedgerow_model::{Confidence, Intent, NameFilter, Pattern, Target, Urn};
use serde_json::Value;

use super::{Entries, recipe};
use crate::Walker;
use crate::base::{Arguments, Change, Invocation, Stream, Text, json_items, listed};

/// Options that take a value under every subcommand that has them.
const VALUED: &str = "--urn --urn-file -a --aspect --aspect-name -d --aspect-data -c --config \
    --category -e --env -p --platform --entity-type --query -q --variables --operation -o --filter \
    --filters --where --limit --offset --sort-by --sort-order --format --view --projection --file \
    --to-file --sibling-urns --container-urn --domain-urn --from --to --run-id --registry-id --name \
    --start --end --start-time --end-time -b --batch-size --workers --report-to --preview-workunits \
    --schedule --time-zone --executor-id --cli-version --column --hops --count --direction";
const URN_OPTIONS: &str = "--urn --sibling-urns --container-urn --domain-urn --from --to";
/// Subcommands whose first operand says what happens to an entity.
const ENTITY_GROUPS: &str = "dataset container dataproduct datacontract assertions forms";

struct Command<'c, 'w, 'a> {
    entries: Entries<'w, 'a>,
    call: &'c Invocation,
    args: Arguments,
}

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let leading = Arguments::parse_leading(&call.args, "--log-file --context -C");
    let (group, rest) = leading.operands.split_first()?;
    let group = group.as_str();
    let own = match group {
        "search" => "-f -n",
        "graphql" => "-v",
        "ingest" if rest.first().is_some_and(|verb| verb.as_str() == "deploy") => "-n",
        _ if listed(ENTITY_GROUPS, group) => "-f",
        _ => "",
    };
    let args = Arguments::parse(rest, &format!("{VALUED} {own}"));
    if args.has("--help") || leading.has("--help") {
        return None;
    }
    let verb = args.operands.first().map(|verb| verb.replace('_', "-")).unwrap_or_default();
    let is_dry = args.has("--dry-run -n");
    let unless_dry = |intent| if is_dry { Intent::Search } else { intent };
    let mut command = Command { entries: Entries { walker, extractor: "datahub" }, call, args };
    match (group, verb.as_str()) {
        ("get" | "exists" | "timeline" | "lineage", _) => drop(command.urns(Intent::Read)),
        ("init", _) => command.init(),
        ("put", _) => command.put(),
        ("delete", "undo-by-filter" | "references") => command.delete(unless_dry(Intent::Mutate)),
        ("delete", _) if command.args.has("-a --aspect --aspect-name") => {
            command.delete(unless_dry(Intent::Mutate))
        }
        ("delete", _) => command.delete(unless_dry(Intent::Destructive)),
        ("search", "diagnose" | "list-filters" | "describe-filter") => {}
        ("search", _) => command.search(),
        ("graphql", _) => command.graphql(),
        ("ingest", "" | "run" | "deploy") => command.ingest(),
        ("ingest", "rollback") if !is_dry => command.unknown("what the run ingested"),
        ("ingest", "mcps") => {
            let file = command.args.operands.get(1).cloned()?;
            let records = command.load(&file)?;
            command.entries.all_in(&records, Intent::Mutate);
        }
        (_, "get" | "diff" | "list") if listed(ENTITY_GROUPS, group) => {
            command.urns(Intent::Read);
        }
        (_, "file" | "") => {}
        (_, verb) if listed(ENTITY_GROUPS, group) => {
            let intent = match verb {
                "delete" => Intent::Destructive,
                _ if command.args.has("--from-datahub") => Intent::Read,
                _ => Intent::Mutate,
            };
            command.urns(unless_dry(intent));
            command.definitions(unless_dry(intent));
        }
        _ => {}
    }
    None
}

impl Command<'_, '_, '_> {
    /// It saves the server's address, which the guard reads too.
    fn init(&mut self) {
        let walker = &mut *self.entries.walker;
        let moved = self.call.variable(walker, "HOME").map(|home| walker.path(&home));
        if let Some(home) = moved.or_else(|| walker.context.home.clone()) {
            walker.change(&home.join(".datahubenv"), Change::Write(Stream::output_of("datahub")));
        }
    }

    /// Whether any was given.
    fn urns(&mut self, intent: Intent) -> bool {
        let bare =
            self.args.operands.iter().filter(|it| it.starts_with("urn:li:") || it.has_hole());
        let given: Vec<&Text> = self.args.values(URN_OPTIONS).chain(bare).collect();
        for urn in given.iter().filter(|it| it.starts_with("urn:") || it.has_hole()) {
            self.entries.urn(urn, intent);
        }
        !given.is_empty()
    }

    fn load(&mut self, name: &str) -> Option<Text> {
        let walker = &mut *self.entries.walker;
        let loaded = walker.load(&self.call.open(walker, name));
        match loaded.gap {
            Some(cause) => walker.unreadable(cause),
            None => return Some(loaded.text),
        }
        None
    }

    /// A change to entries that the command does not name.
    fn unknown(&mut self, which: &str) {
        self.entries.touch(Target::Unknown, which, Intent::Mutate, Confidence::High);
    }

    fn put(&mut self) {
        self.urns(Intent::Mutate);
        if self.args.value("-a --aspect").is_some_and(|aspect| aspect.as_str() == "domains")
            && let Some(file) = self.args.value("-d --aspect-data").cloned()
            && let Some(aspect) = self.load(&file)
        {
            self.entries.all_in(&aspect, Intent::Mutate);
        }
    }

    fn delete(&mut self, intent: Intent) {
        if let Some(file) = self.args.value("--urn-file").cloned() {
            let list = self.load(&file).unwrap_or_default();
            return self.entries.all_in(&list, intent);
        }
        if self.urns(intent) {
            if self.args.has("--recursive") && intent.changes() {
                self.unknown("everything inside the entity");
            }
            return;
        }
        let filters = "-p --platform -e --env --query --entity-type";
        let kind = self.args.value("--entity-type");
        if self.args.values(filters).any(Text::has_hole)
            || self.args.has("--registry-id")
            || kind.is_some_and(|kind| !kind.eq_ignore_ascii_case("dataset"))
        {
            if intent.changes() {
                self.unknown("every entity that the filter finds");
            }
        } else if self.args.has(filters) {
            let pattern = self.filter();
            let raw = pattern.to_string();
            self.entries.touch(Target::Pattern(pattern.into()), &raw, intent, Confidence::High);
        }
    }

    fn filter(&self) -> Pattern {
        // A query of one word finds the names that hold it. Any other may find anything.
        let word = self.args.value("--query").map(|query| query.trim_matches(['*', '"']));
        let word = word.filter(|word| !word.is_empty() && !word.contains([' ', ':', '*']));
        let allow = word.map(|word| vec![format!(".*{}", NameFilter::escape(word))]);
        let platform = self.args.value("-p --platform");
        Pattern {
            platform: platform.map(|it| it.trim_start_matches("urn:li:dataPlatform:").into()),
            environment: self.args.value("-e --env").map(|name| name.to_uppercase()),
            table: NameFilter { allow, ..NameFilter::default() },
            ..Pattern::default()
        }
    }

    fn search(&mut self) {
        let words = self.args.operands.iter().skip_while(|word| word.as_str() == "query");
        words.filter(|query| !query.has_hole()).for_each(|query| self.entries.query(query));
        for filter in self.args.values("-f --filter --filters --where") {
            self.entries.filter(filter);
        }
    }

    fn graphql(&mut self) {
        let mut request = String::new();
        let operation = self.args.value("-o --operation");
        if operation.is_some_and(|name| super::http::CHANGES.iter().any(|it| name.starts_with(it)))
        {
            request += "mutation ";
        }
        let options = "-q --query -v --variables -o --operation";
        for part in Vec::from_iter(self.args.values(options).cloned()) {
            let is_file = [".graphql", ".gql", ".json"].iter().any(|it| part.ends_with(it));
            request += &if is_file { self.load(&part).unwrap_or_default() } else { part };
            request.push(' ');
        }
        self.entries.graphql(&request);
    }

    fn ingest(&mut self) {
        let Some(name) = self.args.value("-c --config").cloned() else { return };
        if name.contains("://") {
            return self.entries.walker.unreadable("the recipe is fetched from a URL at run time");
        }
        let Some(text) = self.load(&name) else { return };
        let (walker, call) = (&mut *self.entries.walker, self.call);
        walker.within_file(&walker.path(&name), |walker| recipe::run(walker, &text, call));
    }

    /// The entities that a YAML file defines, the domains it gives them, and a product's assets.
    fn definitions(&mut self, intent: Intent) {
        let Some(name) = self.args.value("-f --file").cloned() else { return };
        let Some(text) = self.load(&name) else { return };
        let Ok(documents) = serde_saphyr::from_multiple::<Value>(&text) else {
            return self.entries.walker.unreadable("the file of definitions is not valid YAML");
        };
        for entity in documents.iter().flat_map(json_items) {
            let field = |key| entity.get(key).and_then(Value::as_str);
            if let (None, Some(platform), Some(id)) =
                (field("urn"), field("platform"), field("id").or_else(|| field("name")))
                && let Ok(urn) = Urn::for_dataset(platform, id, field("env").unwrap_or("PROD"))
            {
                self.entries.urn(urn.as_str(), intent);
            }
            for key in ["urn", "id", "entity", "domain", "domains", "assets"] {
                let value = entity.get(key).map(Value::to_string);
                self.entries.all_in(&value.unwrap_or_default(), intent);
            }
        }
    }
}
