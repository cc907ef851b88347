//! What the subject is asked, and what it answers.
