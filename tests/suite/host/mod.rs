//! `mainframe host`.

mod install;
