//! The ids that code refers to. `docs/policy.md` describes every built-in rule.

pub const FAILED: &str = "ZR-000";
pub const OTHER_CLIENTS_SENSITIVE: &str = "ZR-001";
pub const OTHER_CLIENTS: &str = "ZR-002";
pub const PRODUCTION_CHANGE: &str = "ZR-004";
pub const PRODUCTION_DESTRUCTION: &str = "ZR-005";
pub const DEPRECATED: &str = "ZR-006";
pub const UNOWNED: &str = "ZR-007";
pub const NEAR_CRITICAL: &str = "ZR-008";
pub const UNKNOWN_CHANGE: &str = "ZR-011";
pub const EXCEPTED: &str = "ZR-012";
pub const EXCEPTION_EXPIRED: &str = "ZR-013";
pub const TAMPERING: &str = "ZR-014";
pub const NO_DOMAIN: &str = "ZR-015";
pub const AMBIGUOUS: &str = "ZR-016";
pub const CATALOG_FAILED: &str = "ZR-017";
pub const UNREADABLE: &str = "ZR-018";
pub const UNKNOWN_READ: &str = "ZR-019";
pub const WITHHELD: &str = "ZR-020";
pub const UNCLAIMED: &str = "ZR-021";
