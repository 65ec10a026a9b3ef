//! Whether a server answers, is new enough, and takes our token.

use hedgerow_datahub::{Client, ErrorKind, ServerError, ServerInfo};
use hedgerow_workspace::Server;

use super::Report;

const OLDEST: (u32, u32) = (1, 0);
const FIRST_WITH_DOCUMENTS: (u32, u32) = (1, 4);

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
                self.ok("token", format!("present, and accepted as {user}"))
            }
            Ok(_) => self.ok("token", "absent, and this server needs none"),
            Err(error) => return self.refused(&client, &error),
        }
        true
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
        let mut numbers =
            name.trim_start_matches('v').split('.').map(|part| part.parse::<u32>().ok());
        match numbers.next().flatten().zip(numbers.next().flatten()) {
            _ if info.cloud => self.ok("version", format!("DataHub Cloud {name}")),
            None => self.warn("version", name, "hedgerow needs DataHub 1.0 or later."),
            Some(found) if found < OLDEST => {
                self.fail("version", name, "Upgrade to DataHub 1.0 or later.")
            }
            Some(found) if found < FIRST_WITH_DOCUMENTS => {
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
