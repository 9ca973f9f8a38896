//! A campaign's crew, on threads of its own. On Rayon's it would hold up every circuit run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use sim_core::crew::{Crew, Hand, Order, Report};
use sim_core::{Failure, async_trait};

pub struct Threads {
    orders: Vec<Sender<Order>>,
    /// A report is `None` if its worker panicked.
    reports: Receiver<(usize, Option<Report>)>,
    /// The workers go on while this exists.
    _wanted: Arc<()>,
}

impl Threads {
    pub fn start(count: usize) -> Result<Self, Failure> {
        let (wanted, (outbox, reports)) = (Arc::new(()), channel());
        let spawn = |worker| {
            let (orders, inbox) = channel();
            let (outbox, wanted) = (outbox.clone(), Arc::downgrade(&wanted));
            let work = move || {
                let mut hand = Hand::default();
                for order in inbox {
                    let work = AssertUnwindSafe(|| hand.work(order, &|| wanted.strong_count() > 0));
                    // Nobody listens once the campaign has ended.
                    _ = outbox.send((worker, catch_unwind(work).ok()));
                }
            };
            std::thread::Builder::new().spawn(work).map(|_| orders).map_err(Failure::internal)
        };
        Ok(Self {
            orders: (0..count).map(spawn).collect::<Result<_, _>>()?,
            reports,
            _wanted: wanted,
        })
    }
}

#[async_trait(?Send)]
impl Crew for Threads {
    fn size(&self) -> usize {
        self.orders.len()
    }

    fn shares_memory(&self) -> bool {
        true
    }

    fn start(&mut self, worker: usize, order: Order) -> Result<(), Failure> {
        self.orders[worker].send(order).map_err(Failure::internal)
    }

    async fn next(&mut self) -> Result<Option<(usize, Report)>, Failure> {
        match self.reports.recv_timeout(Duration::from_millis(50)) {
            Ok((worker, Some(report))) => Ok(Some((worker, report))),
            Ok((_, None)) => Err(Failure::internal("a worker panicked")),
            Err(_) => Ok(None),
        }
    }
}
