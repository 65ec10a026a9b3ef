//! One entry under `connections:`, in a policy or in `clients.yaml`.

use hedgerow_model::{AddressError, Claim, PRODUCTION};

use crate::PolicyError;
use crate::format::{At, ClaimFile};
use crate::spelling::{is_environment, unknown_environment};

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
