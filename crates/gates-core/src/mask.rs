//! Keeps secrets and private paths out of the lines that get committed or posted.

use std::fmt;

const SECRET_WORDS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "COOKIE"];
/// These count only as a whole part of a name: `AUTH`, but not `AUTHOR`.
const SECRET_PARTS: [&str; 7] = ["KEY", "KEYS", "AUTH", "AUTHORIZATION", "PASS", "PAT", "DSN"];
/// Shorter values would blot out ordinary words and numbers.
const SHORTEST_SECRET: usize = 6;

/// Text to hide wherever a check's output is quoted.
#[derive(Clone, Default)]
pub struct Mask {
    secrets: Vec<String>,
    folders: Vec<(String, String)>,
}

impl Mask {
    /// Hides the values of those environment variables that look secret, by their name or by
    /// holding a URL with a password.
    #[must_use]
    pub fn environment(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        for (name, value) in variables {
            let name = name.to_ascii_uppercase();
            let named_secret = SECRET_WORDS.iter().any(|word| name.contains(word))
                || name.split('_').any(|part| SECRET_PARTS.contains(&part));
            let lines = value.lines().map(str::trim).filter(|_| named_secret);
            let secrets = lines.chain(url_password(&value));
            self.secrets.extend(secrets.filter(|s| s.len() >= SHORTEST_SECRET).map(str::to_owned));
        }
        self.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        self
    }

    /// Shows the folder `path` as `shown`, such as the home folder as `~`.
    #[must_use]
    pub fn folder(mut self, path: &str, shown: &str) -> Self {
        let path = path.trim_end_matches(['/', '\\']);
        if path.len() > 2 {
            self.folders.push((path.to_owned(), shown.to_owned()));
            self.folders.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        }
        self
    }

    /// `text` with everything hidden.
    pub fn apply(&self, text: &str) -> String {
        let hidden = self.secrets.iter().fold(text.to_owned(), |text, s| text.replace(s, "***"));
        self.folders.iter().fold(hidden, |text, (path, shown)| {
            let mut pieces = text.split(path.as_str());
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |done, piece| {
                let longer_name = piece.starts_with(char::is_alphanumeric);
                done + if longer_name { path } else { shown } + piece
            })
        })
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").finish_non_exhaustive()
    }
}

fn url_password(value: &str) -> Option<&str> {
    let (account, _) = value.split_once("://")?.1.rsplit_once('@')?;
    Some(account.split_once(':')?.1)
}
