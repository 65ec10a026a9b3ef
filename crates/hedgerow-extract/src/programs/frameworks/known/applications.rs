//! Test runners, and the programs that start an application. Linters, formatters and builds are not here.

use super::python::DJANGO;
use crate::programs::frameworks::application::test_settings;
use crate::programs::frameworks::table::Effect::{Nothing, Runs, Tests};
use crate::programs::frameworks::table::Source::{Application, File, Variable, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework};

const TESTS: Framework = Framework {
    sources: &[With("its own settings", test_settings), Application],
    offline: "--collect-only --co --fixtures --listTests --list --no-run",
    commands: &[("list|install*|show-report", Nothing), ("", Tests)],
    ..FRAMEWORK
};

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "pytest py.test unittest nose2 behave",
        env_file: "--envfile",
        overrides: true,
        sources: &[With("its own settings", test_settings), DJANGO, Application],
        valued: "--ds",
        ..TESTS
    },
    Framework { names: "jest vitest mocha ava jasmine playwright", ..TESTS },
    Framework { names: "node bun deno tsx", commands: &[("test, --test", Tests)], ..TESTS },
    Framework {
        names: "go cargo",
        commands: &[("test|t|nextest", Tests), ("run|r", Runs)],
        ..TESTS
    },
    Framework {
        names: "mvn mvnw gradle gradlew",
        environment: "SPRING_PROFILES_ACTIVE default",
        sources: &[
            Variable("SPRING_DATASOURCE_URL"),
            File {
                named_by: "",
                usual: "src/main/resources/application-{env}.properties src/main/resources/application-{env}.yml \
                    src/main/resources/application.properties src/main/resources/application.yml",
            },
        ],
        within: "datasource",
        whole_words: true,
        chains: true,
        commands: &[("test|verify|*:run|bootRun", Runs)],
        ..FRAMEWORK
    },
    Framework {
        names: "uvicorn gunicorn hypercorn daphne celery fastapi",
        env_file: "--env-file",
        sources: &[DJANGO, Application],
        commands: &[("*", Runs)],
        ..FRAMEWORK
    },
    Framework {
        names: "next nuxt nuxi nest remix astro",
        commands: &[("dev|start|preview", Runs)],
        ..FRAMEWORK
    },
];
