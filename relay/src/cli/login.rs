//! `ketlab login` and `ketlab logout`.

use std::io;

use clap::{Args, ValueEnum};
use sim_core::{Failure, hardware};

use super::terminal::{self, print};
use crate::lab::Lab;
use crate::providers::qi::{Account, Member};
use crate::providers::web::Web;

#[derive(Clone, Copy, ValueEnum)]
enum Service {
    /// Quantum Inspire
    Qi,
}

#[derive(Args)]
pub struct Place {
    service: Service,
    /// The API's address [default: the one in ~/.quantuminspire/config.json, or the public service]
    #[arg(long, value_name = "URL")]
    host: Option<String>,
}

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    place: Place,
    /// The team membership that owns your jobs [default: ask, if you have several]
    #[arg(long, value_name = "ID")]
    member: Option<u64>,
}

impl Place {
    fn account(&self, lab: &Lab) -> Result<Account<'static>, Failure> {
        let Service::Qi = self.service;
        Account::new(
            Web::for_command(hardware::Service::Qi.name(), lab.ceilings()),
            self.host.as_deref(),
        )
    }

    pub fn log_out(&self, lab: &Lab) -> Result<(), Failure> {
        let account = self.account(lab)?;
        if !account.is_logged_in()? {
            return print(format_args!("You are not logged in to {}.", account.host));
        }
        if let Some(failure) = account.log_out()? {
            terminal::warn(&[format!("the tokens are deleted, but were not revoked: {failure}")]);
        }
        print(format_args!("Logged out of {}.", account.host))
    }
}

impl Login {
    pub fn execute(&self, lab: &Lab) -> Result<(), Failure> {
        let account = self.place.account(lab)?;
        account.log_in(&|address, code| {
            print(format_args!("Open {address}\nand confirm the code {code}. Waiting for that..."))
        })?;
        let id = self.choose(&account.members()?)?;
        account.set_member(id)?;
        print(format_args!("Logged in to {} as member {id}.", account.host))
    }

    fn choose(&self, members: &[Member]) -> Result<u64, Failure> {
        let is_member = |id: &u64| members.iter().any(|member| member.id == *id);
        match (self.member, members) {
            (Some(id), _) if is_member(&id) => return Ok(id),
            (Some(id), _) => print(format_args!("{id} is none of your memberships."))?,
            (None, [only]) => return Ok(only.id),
            (None, _) => print("You are in several teams.")?,
        }
        for Member { id, team_id, role } in members {
            let team = team_id.map(|team| format!(" of team {team}")).unwrap_or_default();
            print(format_args!("  {id}: {}{team}", role.as_deref().unwrap_or("member")))?;
        }
        let mut answers = io::stdin().lines().map_while(Result::ok);
        loop {
            print("Type the id of the membership that should own your jobs:")?;
            let Some(answer) = answers.next() else {
                let message = "no membership was chosen; run `ketlab login qi --member ID`";
                return Err(Failure::new("invalid_argument", message));
            };
            if let Some(id) = answer.trim().parse().ok().filter(is_member) {
                return Ok(id);
            }
        }
    }
}
