//! The programs that reach object stores. Supporting another is a row here and a test.

use hedgerow_model::Intent::{Destructive, Mutate, Read, Search, Write};

use super::Addressing;
use crate::programs::bulk::Act::{self, Each, Keyed, Named, With};
use crate::programs::bulk::Object::Path;
use crate::programs::bulk::{TOOL, Tool};
use crate::programs::grammar::{AWS, Grammar};

const COPY: &[Act] = &[With(|job| job.transfer(Read, Write))];
const MOVE: &[Act] = &[With(|job| job.transfer(Destructive, Write))];
const SYNC: &[Act] = &[With(|job| job.sync())];
const LIST: &[Act] = &[Each(Path, Search)];
const READ: &[Act] = &[Each(Path, Read)];
const WRITE: &[Act] = &[Each(Path, Write)];
const CHANGE: &[Act] = &[Each(Path, Mutate)];
const REMOVE: &[Act] = &[Each(Path, Destructive)];

const STORE: Tool = Tool { harmless: "--help --version", dry_run: "--dry-run --dryrun", ..TOOL };

const CONTAINER: &str = "-c --container-name --container --blob-url";
const BLOB: &str = "-n --name --prefix";
const FILE_SYSTEM: &str = "-f --file-system";
const FILE: &str = "-p --path -n --name";
const AZ: Tool = Tool {
    names: "az",
    grammar: Grammar {
        switches: Some("--recursive --dryrun --yes --debug --verbose --only-show-errors --help"),
        ..Grammar::valued(
            "-c -n -f -p -s -d -o -u -b --blob-url --source --destination --source-uri",
        )
    },
    ..STORE
};

#[rustfmt::skip]
pub(crate) const TOOLS: &[Tool] = &[
    Tool {
        names: "aws",
        grammar: AWS,
        commands: &[
            ("s3 cp", COPY), ("s3 mv", MOVE), ("s3 sync", SYNC), ("s3 ls", LIST), ("s3 presign", READ),
            ("s3 mb", WRITE), ("s3 rm|rb", REMOVE),
            ("s3api get-object|select-object-content", &[
                Keyed("--bucket", "--key", Read),
                With(|job| job.operand(0).iter().for_each(|file| job.save(file))),
            ]),
            ("s3api head-object|get-object-*", &[Keyed("--bucket", "--key", Read)]),
            ("s3api list-*|get-*|head-bucket", &[Keyed("--bucket", "--prefix", Search)]),
            ("s3api delete-object|delete-objects|delete-bucket", &[Keyed("--bucket", "--key", Destructive)]),
            ("s3api put-*|copy-object|create-*|upload-*|delete-*|restore-object", &[
                Keyed("--copy-source", "", Read),
                Keyed("--bucket", "--key", Write),
            ]),
        ],
        ..STORE
    },
    Tool {
        names: "gsutil",
        grammar: Grammar::valued("-h -o -u -i -x -z -j -L"),
        dry_run: "-n",
        commands: &[("rsync", SYNC)],
        ..STORE
    },
    Tool { names: "gsutil", grammar: Grammar::valued("-o -u -i"), commands: &[("ls|du", LIST), ("cat|stat|hash|signurl", READ)], ..STORE },
    Tool {
        names: "gsutil",
        grammar: Grammar::valued("-h -o -u -i -z -j -L -s"),
        commands: &[
            ("cp|compose", COPY), ("mv", MOVE), ("mb", WRITE), ("rm|rb", REMOVE), ("setmeta|rewrite", CHANGE),
            ("acl|iam|lifecycle|versioning|label|cors get", LIST),
            ("acl|iam|lifecycle|versioning|label|cors set|ch", CHANGE),
        ],
        ..STORE
    },
    Tool {
        names: "gcloud",
        grammar: Grammar::valued(
            "--project --account --format --billing-project --impersonate-service-account --configuration \
             -x --exclude --content-type --cache-control -s --storage-class",
        ),
        commands: &[
            ("storage cp", COPY), ("storage mv", MOVE), ("storage rsync", SYNC), ("storage ls|du", LIST),
            ("storage cat|hash|sign-url", READ), ("storage rm", REMOVE), ("storage objects describe", READ),
            ("storage objects|buckets list|describe|get-iam-policy", LIST), ("storage buckets create", WRITE),
            ("storage objects|buckets update|add-*|remove-*|set-*", CHANGE), ("storage buckets delete", REMOVE),
        ],
        ..STORE
    },
    Tool { output: "-f --file", commands: &[("storage blob download", &[Keyed(CONTAINER, BLOB, Read)])], ..AZ },
    Tool {
        output: "-d --destination",
        commands: &[
            ("storage blob download-batch", &[Keyed("-s --source", "--pattern", Read)]),
            ("storage fs file|directory download", &[Keyed(FILE_SYSTEM, "-p --path -s --source-path", Read)]),
            ("storage copy", &[Named("-s --source", Path, Read), Named("-d --destination", Path, Write)]),
        ],
        ..AZ
    },
    Tool {
        commands: &[
            ("storage blob list", &[Keyed(CONTAINER, BLOB, Search)]),
            ("storage blob show|exists|query|generate-sas", &[Keyed(CONTAINER, BLOB, Read)]),
            ("storage blob upload|update|set-tier|sync", &[Keyed(CONTAINER, BLOB, Write)]),
            ("storage blob upload-batch", &[Keyed("-d --destination", "--destination-path", Write)]),
            ("storage blob delete", &[Keyed(CONTAINER, BLOB, Destructive)]),
            ("storage blob delete-batch", &[Keyed("-s --source", "--pattern", Destructive)]),
            ("storage blob copy start|start-batch", &[
                Keyed("-u --source-uri --source-container", "--source-blob --pattern", Read),
                Keyed("-c --destination-container", "-b --destination-blob", Write),
            ]),
            ("storage remove", &[Keyed(CONTAINER, BLOB, Destructive)]),
            ("storage container|fs delete", &[Keyed("-n --name", "", Destructive)]),
            ("storage fs file|directory list", &[Keyed(FILE_SYSTEM, FILE, Search)]),
            ("storage fs file|directory show|exists", &[Keyed(FILE_SYSTEM, FILE, Read)]),
            ("storage fs file|directory upload|create|append", &[Keyed(FILE_SYSTEM, FILE, Write)]),
            ("storage fs file|directory delete|move", &[Keyed(FILE_SYSTEM, FILE, Destructive)]),
        ],
        ..AZ
    },
    Tool {
        names: "azcopy",
        grammar: Grammar::valued("--include-pattern --exclude-pattern --include-path --exclude-path --from-to --log-level"),
        commands: &[("copy|cp", COPY), ("sync", SYNC), ("list|ls", LIST), ("make", WRITE), ("remove|rm", REMOVE)],
        ..STORE
    },
    Tool {
        names: "s3cmd s4cmd s5cmd",
        grammar: Grammar::valued("--config --profile --endpoint-url --host --region --exclude --include --numworkers --concurrency --acl"),
        commands: &[
            ("cp|get|put", COPY), ("mv", MOVE), ("sync", SYNC), ("ls|du", LIST), ("mb|pipe", WRITE),
            ("cat|head|info|select|signurl|presign", READ), ("setacl|modify", CHANGE), ("rm|del|rb", REMOVE),
            ("run", &[With(|job| job.walker.unreadable("the commands of s5cmd run are not read"))]),
        ],
        ..STORE
    },
    Tool {
        names: "rclone",
        grammar: Grammar::valued("--config --include --exclude --filter --transfers --checkers --max-age --min-age --bwlimit --log-file --files-from"),
        dry_run: "--dry-run -n",
        addressing: Addressing::Remote,
        commands: &[
            ("copy|copyto", COPY), ("move|moveto", MOVE), ("sync", &[With(|job| job.transfer(Read, Mutate))]),
            ("ls*|tree|size", LIST), ("cat|check|link|mount|md5sum", READ), ("mkdir|touch|rcat", WRITE),
            ("delete|deletefile|purge|rmdir|rmdirs", REMOVE),
        ],
        ..STORE
    },
    Tool {
        names: "mc mcli",
        grammar: Grammar::valued("--config-dir --exclude --older-than --newer-than --query --name -n"),
        addressing: Addressing::Alias,
        commands: &[
            ("cp|get|put", COPY), ("mv", MOVE), ("mirror", SYNC), ("ls|du|tree|find", LIST),
            ("cat|head|stat|sql|share", READ), ("mb|pipe", WRITE), ("rm|rb", REMOVE),
        ],
        ..STORE
    },
    Tool {
        names: "hadoop hdfs",
        grammar: Grammar { dashed_verbs: true, ..Grammar::valued("") },
        addressing: Addressing::Hadoop,
        commands: &[
            ("distcp", COPY), ("fs|dfs -cp", COPY), ("fs|dfs -mv", MOVE), ("fs|dfs -ls|-du|-count|-find", LIST),
            ("fs|dfs -get|-getmerge|-copyToLocal", &[
                Act::First(Path, Read),
                With(|job| job.operand(1).iter().for_each(|file| job.save(file))),
            ]),
            ("fs|dfs -put|-copyFromLocal|-appendToFile", &[With(|job| job.each(job.args.operands.last().cloned().as_slice(), Path, Write))]),
            ("fs|dfs -cat|-text|-head|-tail|-stat", READ), ("fs|dfs -mkdir|-touchz", WRITE),
            ("fs|dfs -rm|-rmr|-rmdir|-truncate", REMOVE),
        ],
        ..STORE
    },
    Tool {
        names: "databricks", locator: Some(&hedgerow_clients::profiles::DATABRICKS_CLI),
        grammar: Grammar::valued("-p --profile -o --output -t --target"),
        addressing: Addressing::Dbfs,
        commands: &[("fs cp", COPY), ("fs ls", LIST), ("fs cat", READ), ("fs mkdir|mkdirs", WRITE), ("fs rm", REMOVE)],
        ..STORE
    },
];
