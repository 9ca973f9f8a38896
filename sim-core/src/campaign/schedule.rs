//! Deals a campaign's shots out to its crew.
//!
//! Tasks take turns, the one that has had least time first, so that a deadline leaves each with a
//! row. As many are compiled at once as the memory allows. None of this can change a count.

use std::ops::Range;

use ketlab_stats::Row;

use super::Tally;
use crate::Failure;
use crate::crew::{Crew, Order, Plan, Work};

/// Units are sized to take this long, which is the most work that a stop loses on each worker.
const UNIT_SECONDS: f64 = 0.05;
/// How far the time spent on set-up may run ahead of that spent on shots.
const SETUP_LEAD_SECONDS: f64 = 0.25;
/// A task starts with one shot, and no unit is more than this many times what it has done.
const GROWTH: u64 = 16;

pub(crate) struct Task {
    /// Its labels. The counts are in `tally`.
    pub row: Row,
    /// The seed of this task's shots, which differs from the campaign's if the task has earlier ones.
    pub seed: u64,
    pub tally: Tally,
    /// Where a rerun stops, if the campaign that it repeats was cut short.
    pub cut: u64,
    pub setup_seconds: f64,
    pub dropped: (u64, f64),
    /// Taken when the task ends, which frees the compiled task.
    plan: Option<Plan>,
    stream: u64,
    bytes: u64,
    /// The first shot that has not been given out.
    next: u64,
    /// Shots reported, those beyond the end included.
    reported: u64,
    /// The workers that have it compiled.
    holders: Vec<usize>,
}

impl Task {
    pub fn new(row: Row, seed: u64, stream: u64, tally: Tally, plan: Plan, bytes: u64) -> Self {
        Self {
            row,
            seed,
            tally,
            cut: u64::MAX,
            setup_seconds: 0.0,
            dropped: (0, 0.0),
            plan: Some(plan),
            stream,
            bytes,
            next: 0,
            reported: 0,
            holders: Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn end(&self) -> u64 {
        self.tally.goal.min(self.cut)
    }

    fn is_done(&self) -> bool {
        self.tally.shots >= self.end()
    }

    /// The shots of this campaign alone.
    pub fn fresh_row(&self) -> Row {
        let mut row =
            Row { shots: self.tally.shots, errors: self.tally.errors, ..self.row.clone() };
        if row.shots > 0 {
            row.mark_seed(self.seed);
        }
        row
    }

    fn take_unit(&mut self, workers: usize) -> Range<u64> {
        let by_time = UNIT_SECONDS * self.reported as f64 / self.row.seconds.max(1e-6);
        // Near the end, what is left is shared out, and little is done that will not count.
        let share = self.tally.expected_end().saturating_sub(self.tally.shots) / workers as u64;
        let size = (by_time as u64).min(GROWTH * self.reported).min(share.max(1024)).max(1);
        let unit = self.next..self.end().min(self.next + size);
        self.next = unit.end;
        unit
    }
}

pub(crate) struct Schedule {
    pub tasks: Vec<Task>,
    crew: Box<dyn Crew>,
    busy: Vec<bool>,
    /// The bytes that compiled tasks may hold. One task is always let in.
    room: u64,
}

impl Schedule {
    pub fn new(tasks: Vec<Task>, crew: Box<dyn Crew>, memory: u64) -> Self {
        let room = if crew.shares_memory() { memory } else { memory / crew.size() as u64 };
        Self { tasks, busy: vec![false; crew.size()], crew, room }
    }

    pub fn is_done(&self) -> bool {
        self.tasks.iter().all(Task::is_done)
    }

    /// The share of the work that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let share = |task: &Task| {
            (task.tally.shots + 1) as f64 / (task.tally.expected_end().min(task.cut) + 1) as f64
        };
        self.tasks.iter().map(share).sum::<f64>() / self.tasks.len() as f64
    }

    /// Gives work to the idle, and takes in the next report if one comes soon.
    pub async fn step(&mut self) -> Result<(), Failure> {
        for worker in 0..self.busy.len() {
            if !self.busy[worker]
                && let Some(index) = self.choose(worker)
            {
                let order = self.order(worker, index);
                self.crew.start(worker, order)?;
                self.busy[worker] = true;
            }
        }
        if let Some((worker, report)) = self.crew.next().await? {
            self.busy[worker] = false;
            self.take_in(report.0?);
        }
        Ok(())
    }

    fn choose(&self, worker: usize) -> Option<usize> {
        let live = self.tasks.iter().filter(|task| !task.holders.is_empty() && !task.is_done());
        let held: u64 = live.map(Task::bytes).sum();
        let shared = self.crew.shares_memory();
        // Set-up gets about half of the time, so that large tasks leave the small ones some shots.
        let lead: f64 = self.tasks.iter().map(|task| task.setup_seconds - task.row.seconds).sum();
        let sets_up = lead < SETUP_LEAD_SECONDS;
        let rank = |task: &Task| {
            let is_new = task.holders.is_empty();
            let must_wait = if is_new {
                held > 0 && held.saturating_add(task.bytes) > self.room
            } else {
                // Its first worker is still compiling it for all.
                shared && task.reported == 0
            };
            let compiles_again = !shared && !is_new && !task.holders.contains(&worker);
            let microseconds = (1e6 * task.row.seconds) as u64;
            (task.next < task.end() && !must_wait).then_some((
                compiles_again,
                is_new != sets_up,
                microseconds,
                task.bytes,
            ))
        };
        let ranked =
            self.tasks.iter().enumerate().filter_map(|(index, task)| Some((rank(task)?, index)));
        ranked.min().map(|(_, index)| index)
    }

    fn order(&mut self, worker: usize, index: usize) -> Order {
        let mut forget = Vec::new();
        for (finished, task) in self.tasks.iter_mut().enumerate().filter(|(_, task)| task.is_done())
        {
            forget
                .extend(task.holders.extract_if(.., |holder| *holder == worker).map(|_| finished));
        }
        let task = &mut self.tasks[index];
        let mut plan = None;
        if !task.holders.contains(&worker) {
            task.holders.push(worker);
            plan.clone_from(&task.plan);
        }
        Order {
            task: index,
            plan,
            stream: task.stream,
            shots: task.take_unit(self.busy.len()),
            forget,
        }
    }

    fn take_in(&mut self, work: Work) {
        let task = &mut self.tasks[work.task];
        task.reported += work.shots.end - work.shots.start;
        task.row.seconds += work.seconds;
        task.setup_seconds += work.setup_seconds;
        task.dropped = work.dropped;
        task.tally.add(work.shots, work.errors);
        if task.is_done() {
            task.plan = None;
        }
    }

    /// Ends the crew.
    pub fn finish(self) -> Vec<Task> {
        self.tasks
    }
}
