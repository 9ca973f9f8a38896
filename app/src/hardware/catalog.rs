//! The backends on offer, and whether there is a login for each service.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Failure;
use sim_core::hardware::{BackendInfo, BackendName, BackendSource, Service};
use sim_core::tools::{IbmListBackends, Login, LoginStatus, Logins, QiListBackends};

use super::door::{Door, Place};

pub const SERVICES: [Service; 2] = [Service::Qi, Service::Ibm];

#[derive(PartialEq)]
pub struct Backend {
    pub service: Service,
    /// What names it in a submission.
    pub key: BackendName,
    pub status: String,
    pub n_qubits: usize,
    pub info: BackendInfo,
}

/// `None` until there is an answer.
pub type Listed = RwSignal<Option<Result<Vec<Arc<Backend>>, Failure>>>;

#[derive(Clone, Copy, Default)]
pub struct Catalog {
    pub emulated: Listed,
    /// In the order of [`SERVICES`].
    real: [Listed; 2],
    logins: RwSignal<Option<Logins>>,
}

impl Catalog {
    pub fn real(self, service: Service) -> Listed {
        self.real[service as usize]
    }

    pub fn login(self, service: Service) -> Option<Login> {
        self.logins.get().map(|logins| if service == Service::Qi { logins.qi } else { logins.ibm })
    }

    pub fn all(self) -> Vec<Arc<Backend>> {
        let lists = self.real.into_iter().chain([self.emulated]);
        lists.filter_map(|listed| listed.get()?.ok()).flatten().collect()
    }

    pub async fn list_emulated(self, door: Door) {
        let both = async {
            let qi = list(door, Service::Qi, BackendSource::Emulated).await?;
            Ok([qi, list(door, Service::Ibm, BackendSource::Emulated).await?].concat())
        };
        self.emulated.set(Some(both.await));
    }

    /// Each service's list is shown as soon as it comes, whatever the other does.
    pub async fn list_real(self, door: Door) {
        for listed in self.real {
            listed.set(None);
        }
        let logins = door.look(Place::Relay, LoginStatus {}).await;
        self.logins.set(logins.clone().ok());
        for service in SERVICES {
            let listed = self.real(service);
            match &logins {
                Err(failure) => listed.set(Some(Err(failure.clone()))),
                // Only Quantum Inspire lists its backends to anyone.
                Ok(logins) if service == Service::Ibm && !logins.ibm.logged_in => {
                    listed.set(Some(Ok(Vec::new())));
                }
                Ok(_) => spawn_local(async move {
                    listed.set(Some(list(door, service, BackendSource::Real).await));
                }),
            }
        }
    }
}

async fn list(
    door: Door,
    service: Service,
    source: BackendSource,
) -> Result<Vec<Arc<Backend>>, Failure> {
    let (place, include_targets) = (Place::of(source != BackendSource::Emulated), true);
    let backend =
        |key, status, n_qubits, info| Arc::new(Backend { service, key, status, n_qubits, info });
    Ok(match service {
        Service::Qi => {
            let listed =
                door.look(place, QiListBackends { source, include_targets }).await?.backends;
            let each = listed.into_iter();
            each.map(|it| backend(BackendName::Id(it.id), it.status, it.number_of_qubits, it.info))
                .collect()
        }
        Service::Ibm => {
            let listed =
                door.look(place, IbmListBackends { source, include_targets }).await?.backends;
            let key = |info: &BackendInfo| BackendName::Name(info.name.clone());
            listed
                .into_iter()
                .map(|it| backend(key(&it.info), it.status_msg, it.num_qubits, it.info))
                .collect()
        }
    })
}
