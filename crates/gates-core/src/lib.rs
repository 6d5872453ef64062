//! Reads, edits and assesses ledgers of acceptance criteria.
