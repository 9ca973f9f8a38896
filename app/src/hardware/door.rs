//! Where a tool runs: on the relay if it needs a service, and otherwise in a worker of the page.

use std::rc::Rc;

use futures::lock::Mutex;
use leptos::prelude::*;
use serde_json::Value;
use sim_core::{Failure, Recorded, Tool};

use crate::engine::Engine;
use crate::shell::Session;
use crate::worker::{from_json, to_json};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Page,
    Relay,
}

impl Place {
    pub fn of(needs_service: bool) -> Self {
        if needs_service { Self::Relay } else { Self::Page }
    }
}

/// Calls take turns at its worker, and none cancels another: a lost answer could be a lost job.
#[derive(Clone, Copy)]
pub struct Door {
    engine: Engine,
    turn: StoredValue<Rc<Mutex<()>>, LocalStorage>,
    session: Session,
}

impl Door {
    pub fn new() -> Self {
        let turn = StoredValue::new_local(Rc::default());
        Self { engine: Engine::on_demand(), turn, session: expect_context() }
    }

    /// Calls a tool that writes no record.
    pub async fn look<T: Tool>(self, place: Place, tool: T) -> Result<T::Output, Failure> {
        from_json(self.send(place, T::NAME, to_json(tool)?).await?)
    }

    /// Calls a tool that writes a record.
    pub async fn call<T: Tool>(
        self,
        place: Place,
        tool: T,
    ) -> Result<Recorded<T::Output>, Failure> {
        let result = self.send(place, T::NAME, to_json(tool)?).await;
        self.session.journal_grew.notify();
        from_json(result?)
    }

    async fn send(self, place: Place, name: &str, arguments: Value) -> Result<Value, Failure> {
        match (place, self.session.relay.get_untracked()) {
            (Place::Relay, Some(relay)) => relay.call(name, &arguments).await,
            (Place::Relay, None) => Err(Failure::new(
                "no_relay",
                "only the relay reaches a service; start `ketlab` and open the address that it prints",
            )),
            (Place::Page, _) => {
                let turn = self.turn.get_value();
                let _turn = turn.lock().await;
                let answer = self.engine.send(name, arguments, drop).await;
                answer.expect("nothing stops this engine, and it has one request at a time")
            }
        }
    }
}
