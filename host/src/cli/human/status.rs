//! `memwit status` for people.

use serde_json::Value;

pub fn describe(report: &Value) -> String {
    super::outline::outline(report)
}
