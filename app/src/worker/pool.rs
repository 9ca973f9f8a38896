//! A campaign's crew: Web Workers that the tool's worker starts. That one only hands out orders, so it can still hear
//! the page.

use futures::future::{Either, select, select_all};
use gloo_timers::future::TimeoutFuture;
use sim_core::crew::{Crew, Order, Report};
use sim_core::{Failure, async_trait};

use super::{Link, Message, Reply};

const WAIT_MS: u32 = 100;

pub struct Pool(Vec<Link>);

impl Pool {
    pub async fn start(workers: usize) -> Result<Self, Failure> {
        let mut links = (0..workers).map(|_| Link::start()).collect::<Result<Vec<_>, _>>()?;
        for link in &mut links {
            link.ready().await?;
        }
        Ok(Self(links))
    }
}

#[async_trait(?Send)]
impl Crew for Pool {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn shares_memory(&self) -> bool {
        false
    }

    fn start(&mut self, worker: usize, order: Order) -> Result<(), Failure> {
        self.0[worker].post(&Message::Order(order));
        Ok(())
    }

    async fn next(&mut self) -> Result<Option<(usize, Report)>, Failure> {
        let replies = select_all(self.0.iter_mut().map(Link::reply));
        match select(replies, TimeoutFuture::new(WAIT_MS)).await {
            Either::Left(((Some(Reply::Report(report)), worker, _), _)) => {
                Ok(Some((worker, report)))
            }
            Either::Left(((reply, ..), _)) => Err(crashed(reply)),
            Either::Right(_) => Ok(None),
        }
    }
}

fn crashed(last_reply: Option<Reply>) -> Failure {
    let cause = match last_reply {
        Some(Reply::Done { result: Err(panic), .. }) => format!(" ({panic})"),
        _ => ", perhaps for lack of memory".to_owned(),
    };
    let message = format!(
        "a worker of the campaign crashed{cause}; try fewer workers or smaller circuits, or use `ketlab qec collect`"
    );
    Failure::new("worker_crashed", message)
}
