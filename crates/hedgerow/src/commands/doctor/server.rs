//! Whether a server answers, is new enough, and takes our token.

use hedgerow_datahub::{Client, ErrorKind, ServerError, ServerInfo};
use hedgerow_model::Urn;
use hedgerow_workspace::Server;

use super::Report;

const OLDEST: (u32, u32) = (1, 0);

const EDIT: &str = "EDIT_ENTITY";
/// A type of entity, a privilege on all of that type, and what cannot be done without it.
const PRIVILEGES: [(&str, &str, &str); 4] = [
    (
        "DOCUMENT",
        EDIT,
        "Edit Entity on documents, so `request send`, `mend --propose` and write-back are refused",
    ),
    (
        "INCIDENT",
        EDIT,
        "Edit Entity on incidents, so `request send` and `mend --propose` are refused",
    ),
    (
        "DATASET",
        EDIT,
        "Edit Entity on all datasets, so `mend` may repair only your own tables, and write-back marks none",
    ),
    (
        "DATASET",
        "MANAGE_STRUCTURED_PROPERTIES",
        "Manage Structured Properties, so write-back cannot define its property",
    ),
];

impl Report {
    /// True if the catalog on it can be asked.
    pub(super) fn server(&mut self, server: &Server) -> bool {
        let client = server.client();
        let info = match client.describe() {
            Ok(info) => info,
            Err(error)
                if matches!(error.kind, ErrorKind::Unauthenticated | ErrorKind::Forbidden) =>
            {
                return self.refused(&client, &error);
            }
            Err(error) => {
                let fix = match error.kind {
                    ErrorKind::Unreachable | ErrorKind::Timeout | ErrorKind::Setup => {
                        "Check the address, the network and any proxy. For a private CA, set REQUESTS_CA_BUNDLE."
                    }
                    ErrorKind::Server | ErrorKind::Throttled => {
                        "Try again later, or tell whoever runs it."
                    }
                    _ => {
                        "Give the metadata service's address: usually port 8080, or /api/gms on the web interface."
                    }
                };
                self.fail("server", format!("{error}; it is named by {}", server.set_by), fix);
                return false;
            }
        };
        self.ok("server", format!("{}, named by {}", server.url(), server.set_by));
        if server.connection.tls.skip_verification {
            let fix = "Replace disable_ssl_verification with ca_certificate_path.";
            self.warn("server", "its certificate is not verified", fix);
        }
        self.version(&info);

        match client.me() {
            Ok(user) if client.has_token() => {
                self.ok("token", format!("present, and accepted as {user}"));
                self.privileges(&client, &user, &info);
            }
            Ok(_) => self.ok("token", "absent, and this server needs none"),
            Err(error) => return self.refused(&client, &error),
        }
        true
    }

    fn privileges(&mut self, client: &Client, user: &Urn, info: &ServerInfo) {
        let unused = if info.has_documents() { "INCIDENT" } else { "DOCUMENT" };
        let mut lacked = Vec::new();
        for (entity_type, privilege, without) in PRIVILEGES.into_iter().filter(|it| it.0 != unused)
        {
            match client.privileges(user, entity_type) {
                Ok(granted) => {
                    lacked.extend((!granted.iter().any(|it| it == privilege)).then_some(without))
                }
                Err(error) => {
                    let fix = "Compare the token's role with the manual's list of privileges.";
                    return self.warn("privileges", format!("could not be checked: {error}"), fix);
                }
            }
        }
        if lacked.is_empty() {
            self.ok("privileges", "enough for requests, proposals, repairs and write-back");
        }
        for without in lacked {
            let fix = "The guard needs only to read. For this, ask a DataHub administrator for the privilege or a role that has it.";
            self.warn("privileges", format!("the token lacks {without}"), fix);
        }
    }

    fn refused(&mut self, client: &Client, error: &ServerError) -> bool {
        let token = if client.has_token() { "present" } else { "absent" };
        let fix = "Make a token in DataHub under Settings, Access Tokens. Put it beside its address: \
            DATAHUB_GMS_TOKEN with DATAHUB_GMS_URL, or in ~/.datahubenv.";
        self.fail("token", format!("{token}, and not accepted: {error}"), fix);
        false
    }

    fn version(&mut self, info: &ServerInfo) {
        let name = info.version.as_deref().unwrap_or("unknown");
        match info.release() {
            _ if info.cloud => self.ok("version", format!("DataHub Cloud {name}")),
            None => self.warn("version", name, "hedgerow needs DataHub 1.0 or later."),
            Some(found) if found < OLDEST => {
                self.fail("version", name, "Upgrade to DataHub 1.0 or later.")
            }
            Some(_) if !info.has_documents() => {
                let detail =
                    format!("{name} has no documents, so write-back sets only the property");
                self.warn(
                    "version",
                    detail,
                    "For a document of each session, upgrade to DataHub 1.4.",
                );
            }
            Some(_) => self.ok("version", name),
        }
    }
}
