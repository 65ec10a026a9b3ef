//! One entry under `connections:`, in a policy or in `clients.yaml`.

use hedgerow_model::{AddressError, Claim, PRODUCTION};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::PolicyError;
use crate::format::At;
use crate::spelling::{is_environment, unknown_environment};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Connection")]
pub struct ClaimFile {
    /// KIND://PLACE[/DATABASE[/SCHEMA]], with no user or password. `*` stands for any text.
    pub at: At<String>,
    /// Such as DEV. The default is PROD.
    pub env: Option<At<String>>,
}

impl ClaimFile {
    pub fn compile(&self) -> Result<Claim, PolicyError> {
        let at = self
            .at
            .value
            .parse()
            .map_err(|it: AddressError| self.at.place.error(it.to_string()))?;
        let Some(At { value, place }) = &self.env else {
            return Ok(Claim { at, environment: PRODUCTION.to_owned() });
        };
        let environment = value.trim().to_uppercase();
        if !is_environment(&environment) {
            return Err(unknown_environment(value, *place));
        }
        Ok(Claim { at, environment })
    }
}
