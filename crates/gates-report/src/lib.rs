//! Renders assessments, and audits the numbers in a final report.

pub mod audit;
