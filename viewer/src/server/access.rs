//! Keeps the machine's other users out.
//!
//! The page and the server each prove that they know a key, by hashing it with a nonce from both. The key is not sent
//! until then, so whoever takes over the port of a stopped server learns nothing from a page that reconnects.
//!
//! ```text
//! server: NONCE
//! page:   NONCE PROOF
//! server: PROOF KEY, or "refused"
//! ```

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow};
use axum::extract::ws::{Message, WebSocket};
use sha2::{Digest, Sha256};

use super::assets::user_cache;

/// Hexadecimal digits in a key or a nonce.
const DIGITS: usize = 32;

pub struct Access {
    /// The same whenever this user serves on this port, so that a page outlives a restart.
    pub key: String,
    /// Admits one page, which then gets the key.
    pub ticket: String,
    is_ticket_used: AtomicBool,
}

impl Access {
    pub fn new(port: u16) -> Result<Self> {
        let fresh = random()?;
        let kept = user_cache().and_then(|cache| kept_secret(&cache.join("myoform"), &fresh));
        let key = hash(&format!("{port} {}", kept.unwrap_or(fresh)))[..DIGITS].into();
        Ok(Self { key, ticket: random()?, is_ticket_used: false.into() })
    }

    /// `None` unless the page at the other end has proved itself.
    pub async fn admit(&self, socket: &mut WebSocket) -> Option<()> {
        let nonce = random().ok()?;
        socket.send(Message::text(&nonce)).await.ok()?;
        let Message::Text(claim) = socket.recv().await?.ok()? else { return None };
        let welcome = self.welcome(&nonce, &claim);
        socket.send(Message::text(welcome.as_deref().unwrap_or("refused"))).await.ok()?;
        welcome.map(drop)
    }

    fn welcome(&self, nonce: &str, claim: &str) -> Option<String> {
        let (theirs, given) = claim.split_once(' ')?;
        // Each nonce is tried once, so the time that a comparison takes gives nothing away.
        let proof = |party: &str, key: &str| hash(&format!("{party} {nonce} {theirs} {key}"));
        let key = [&self.key, &self.ticket].into_iter().find(|key| proof("page", key) == given)?;
        let is_spent = *key == self.ticket && self.is_ticket_used.swap(true, Ordering::Relaxed);
        (!is_spent).then(|| format!("{} {}", proof("server", key), self.key))
    }
}

fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

fn random() -> Result<String> {
    let mut bytes = [0; DIGITS / 2];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
    Ok(format!("{:0DIGITS$x}", u128::from_le_bytes(bytes)))
}

/// The user's secret, which becomes `fresh` if there is none that only they can read.
fn kept_secret(folder: &Path, fresh: &str) -> Option<String> {
    let path = folder.join("viewer-secret");
    if let Some(kept) =
        std::fs::read_to_string(&path).ok().filter(|kept| kept.len() == DIGITS && is_private(&path))
    {
        return Some(kept);
    }
    std::fs::create_dir_all(folder).ok()?;
    // A temporary file is readable by its owner alone from the start.
    let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
    file.write_all(fresh.as_bytes()).ok()?;
    file.persist(path).ok().map(|_| fresh.into())
}

#[cfg(unix)]
fn is_private(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    const OTHERS: u32 = 0o077;
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & OTHERS == 0)
}

/// Windows keeps other users out of the whole of a user's cache.
#[cfg(not(unix))]
fn is_private(_: &Path) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_admits_always_and_the_ticket_once() {
        let access = Access { key: "key".into(), ticket: "ticket".into(), is_ticket_used: false.into() };
        let admits =
            |key: &str| access.welcome("a", &format!("b {}", hash(&format!("page a b {key}")))).is_some();
        assert_eq!(["other", "key", "ticket", "ticket", "key"].map(admits), [false, true, true, false, true]);
    }
}
