//! Azure Database for MySQL Flexible Server, through Azure Resource Manager (ARM).

mod arm;
mod operations;
pub mod ownership;
pub mod plan;
mod tokens;

pub use arm::Arm;
pub use operations::{Request, Resumed, failure};
pub use tokens::AzureArgs;
