//! The quantum sources of random bytes. Each is fetched in bulk into a pool that this process keeps.

mod anu;
mod pool;
mod rest;
mod tuna;

pub use self::anu::Anu;
pub use self::tuna::Tuna;
