//! What a client has told the hook, in the same terms for every client.

use std::path::PathBuf;

use crate::Client;

#[derive(Debug, PartialEq)]
pub(crate) struct Event {
    pub client: Client,
    /// Whether another client is running the entry in Claude Code's settings.
    pub is_borrowed: bool,
    /// Empty if the client named none.
    pub session: String,
    /// Where the agent is working.
    pub folders: Vec<PathBuf>,
    pub moment: Moment,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Moment {
    /// The main agent wants to end its turn.
    Stop(Stop),
    Start(Start),
    /// The session ends so that an empty one can take its place.
    Clearing,
    /// The agent is about to run a `gates` command that makes it an owner.
    Checking,
    /// A subagent's stop, an aborted turn or anything else that is no business of ours.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    /// A new conversation, or the same one compacted.
    Own,
    /// An earlier conversation goes on, perhaps under a new id.
    Resumed,
    /// The user emptied the conversation.
    Cleared,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Stop {
    pub turn: Turn,
    /// Whether the client says that this stop follows a block.
    pub follows_block: bool,
    pub last_message: Option<String>,
    /// The file in which the client logs the conversation.
    pub transcript: Option<PathBuf>,
    /// What is still running in the background.
    pub tasks: Vec<Task>,
}

/// What tells one message of the user's from the next.
#[derive(Debug, Default, PartialEq)]
pub(crate) enum Turn {
    /// Nothing but `follows_block`.
    #[default]
    Unmarked,
    Id(String),
    /// The message itself. With it, `follows_block` lapses at each tool call, and `last_message`
    /// holds the turn's earlier replies too.
    Prompt(String),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Task {
    pub id: String,
    /// A subagent ends by itself. A command may be a server, and never end.
    pub is_subagent: bool,
}
