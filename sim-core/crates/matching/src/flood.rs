//! Grows and shrinks a ball about each event, and reports when balls meet.
//!
//! A ball's radius is the sum of the dual variables of its event and of the blossoms about it. Each
//! node it covers records the path from the event, so blossoms form and shatter without a change to
//! any node. Every edge that is closing has an entry in the queue, at one of its ends, for no later
//! than the time it closes; entries that have gone stale are found out when they come up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::Arcs;

/// The ball that owns the nodes no other covers. Like [`WALL`], it has no radius and never moves.
pub(crate) const VACANT: u32 = 0;
/// The ball that owns the boundary.
pub(crate) const WALL: u32 = 1;
/// The ball of a shot's first event.
pub(crate) const FIRST: u32 = 2;

const NEVER: i64 = i64::MAX;

/// Kinds of entry in the queue: a node's arc closes, a ball shrinks to its rim, an alarm rings.
const CROSS: u8 = 0;
const RETREAT: u8 = 1;
const ALARM: u8 = 2;

/// A shortest path between the events of two balls.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    pub from: u32,
    pub to: u32,
    pub observables: u64,
    pub length: i64,
}

impl Link {
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            from: self.from,
            to: next.to,
            observables: self.observables ^ next.observables,
            length: self.length + next.length,
        }
    }
}

/// A radius that is `base + slope * time`, with a slope of -1, 0 or 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Radius {
    pub base: i64,
    pub slope: i64,
}

impl Radius {
    pub fn turn(&mut self, slope: i64, now: i64) {
        self.base += (self.slope - slope) * now;
        self.slope = slope;
    }
}

#[derive(Clone, Copy, Debug)]
struct Ball {
    radius: Radius,
    /// The outermost region that holds it. Balls of one region pass through each other.
    region: u32,
    centre: u32,
    /// The node it covered last, which is the farthest.
    rim: u32,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// The length and observables of the path from the owner's centre.
    distance: i64,
    observables: u64,
    /// The time of its live entry in the queue, and the arc that should close then.
    due: i64,
    arc: u32,
    /// The node that the owner covered before this one.
    previous: u32,
}

const CLEAR: Cell = Cell { distance: 0, observables: 0, due: NEVER, arc: 0, previous: 0 };

pub(crate) enum Report {
    /// A growing ball (`from`) has met the boundary or a ball of another region.
    Touch(Link),
    /// A ball that is in no blossom has shrunk to its centre.
    Vanish(u32),
    Alarm(u32),
}

#[derive(Debug)]
pub(crate) struct Flood {
    /// For each node, the ball that covers it.
    pub owners: Vec<u32>,
    pub now: i64,
    cells: Vec<Cell>,
    balls: Vec<Ball>,
    /// Time (64 bits), ticket (30), kind (2) and subject (32), from the high bits down.
    queue: BinaryHeap<Reverse<u128>>,
    /// Serves ties in order of arrival. Trees then take turns, and most find a partner while they
    /// are small; otherwise, among equal weights, one would engulf the graph.
    ticket: u32,
    /// Nodes whose edges may close sooner than the queue says.
    unsettled: Vec<u32>,
    /// Nodes to clear after the shot.
    used: Vec<u32>,
}

impl Flood {
    pub fn new(boundary: u32) -> Self {
        let mut owners = vec![VACANT; boundary as usize];
        owners.push(WALL);
        let fixed = |region| Ball { radius: Radius::default(), region, centre: 0, rim: 0 };
        Self {
            cells: vec![CLEAR; owners.len()],
            owners,
            now: 0,
            balls: vec![fixed(VACANT), fixed(WALL)],
            queue: BinaryHeap::new(),
            ticket: 0,
            unsettled: Vec::new(),
            used: Vec::new(),
        }
    }

    /// Adds the next ball, at rest. It must own `centre` already, and reach past no other node.
    pub fn add_ball(&mut self, centre: u32, radius: u32) {
        let radius = Radius { base: radius.into(), slope: 0 };
        self.balls.push(Ball { radius, region: self.balls.len() as u32, centre, rim: centre });
    }

    pub fn clear(&mut self) {
        for node in self.used.drain(..).chain(self.balls.drain(FIRST as usize..).map(|b| b.centre))
        {
            self.owners[node as usize] = VACANT;
            self.cells[node as usize] = CLEAR;
        }
        self.queue.clear();
        self.unsettled.clear();
        (self.now, self.ticket) = (0, 0);
    }

    pub fn region_of(&self, ball: u32) -> u32 {
        self.balls[ball as usize].region
    }

    /// Puts a ball in `region`, moving at `slope` from now on.
    pub fn steer(&mut self, id: u32, region: u32, slope: i64) {
        let ball = &mut self.balls[id as usize];
        if slope > ball.radius.slope {
            let mut node = ball.rim;
            while node != ball.centre {
                self.unsettled.push(node);
                node = self.cells[node as usize].previous;
            }
            self.unsettled.push(node);
        }
        ball.region = region;
        ball.radius.turn(slope, self.now);
        if slope < 0 {
            self.enqueue(self.retreat_time(id), id, RETREAT);
        }
    }

    pub fn set_alarm(&mut self, time: i64, subject: u32) {
        self.enqueue(time, subject, ALARM);
    }

    /// Runs to the next thing that concerns the matching. `None` if nothing ever will.
    pub fn advance(&mut self, arcs: &Arcs) -> Option<Report> {
        loop {
            while let Some(node) = self.unsettled.pop() {
                self.schedule(arcs, node);
            }
            let Reverse(entry) = self.queue.pop()?;
            self.now = (entry >> 64) as i64;
            let subject = entry as u32;
            let report = match (entry >> 32) as u8 & 3 {
                ALARM => Some(Report::Alarm(subject)),
                RETREAT => self.retreat(subject),
                _ => self.cross(arcs, subject),
            };
            if report.is_some() {
                return report;
            }
        }
    }

    fn enqueue(&mut self, time: i64, subject: u32, kind: u8) {
        self.ticket = self.ticket.wrapping_add(4);
        let low = u64::from(self.ticket | u32::from(kind)) << 32 | u64::from(subject);
        self.queue.push(Reverse((time as u128) << 64 | u128::from(low)));
    }

    /// How far past `node` its owner reaches, and the owner's region.
    #[inline]
    fn reach(&self, node: u32) -> (Radius, u32) {
        let Ball { radius, region, .. } = self.balls[self.owners[node as usize] as usize];
        (Radius { base: radius.base - self.cells[node as usize].distance, ..radius }, region)
    }

    /// Queues the first of a node's edges to close.
    fn schedule(&mut self, arcs: &Arcs, node: u32) {
        let near = self.reach(node);
        let range = arcs.leaving(node);
        let mut first = (NEVER, 0);
        let edges = arcs.heads[range.clone()].iter().zip(&arcs.weights[range.clone()]);
        for (arc, (&head, &weight)) in range.zip(edges) {
            let time = closing_time(near, self.reach(head), weight);
            first = std::hint::select_unpredictable(time < first.0, (time, arc), first);
        }
        let cell = &mut self.cells[node as usize];
        if first.0 < cell.due {
            (cell.due, cell.arc) = (first.0, first.1 as u32);
            self.enqueue(first.0, node, CROSS);
        }
    }

    /// Acts on an arc from `tail` that was due to close now.
    fn cross(&mut self, arcs: &Arcs, tail: u32) -> Option<Report> {
        let cell = &mut self.cells[tail as usize];
        if cell.due != self.now {
            return None;
        }
        cell.due = NEVER;
        let arc = cell.arc as usize;
        self.unsettled.push(tail);
        let head = arcs.heads[arc];
        let near = self.reach(tail);
        if closing_time(near, self.reach(head), arcs.weights[arc]) != self.now {
            return None;
        }
        let (source, target) = if near.0.slope > 0 { (tail, head) } else { (head, tail) };
        let (from, to) = (self.owners[source as usize], self.owners[target as usize]);
        let behind = self.cells[source as usize];
        let distance = behind.distance + i64::from(arcs.weights[arc]);
        let observables = behind.observables ^ arcs.observables[arc];
        let ahead = &mut self.cells[target as usize];
        if to != VACANT {
            let (length, observables) =
                (distance + ahead.distance, observables ^ ahead.observables);
            return Some(Report::Touch(Link { from, to, observables, length }));
        }
        let previous = std::mem::replace(&mut self.balls[from as usize].rim, target);
        *ahead = Cell { distance, observables, previous, ..*ahead };
        self.owners[target as usize] = from;
        self.used.push(target);
        if target != tail {
            self.unsettled.push(target);
        }
        None
    }

    fn retreat_time(&self, id: u32) -> i64 {
        let ball = &self.balls[id as usize];
        ball.radius.base - self.cells[ball.rim as usize].distance
    }

    /// Gives up a shrinking ball's outermost node.
    fn retreat(&mut self, id: u32) -> Option<Report> {
        let Ball { radius, region, centre, rim } = self.balls[id as usize];
        if radius.slope >= 0 || self.retreat_time(id) != self.now {
            return None;
        }
        if rim == centre {
            // A blossom about it has no radius left either, and is about to shatter.
            return (region == id).then_some(Report::Vanish(id));
        }
        let cell = &mut self.cells[rim as usize];
        self.balls[id as usize].rim = cell.previous;
        (cell.distance, cell.observables) = (0, 0);
        self.owners[rim as usize] = VACANT;
        self.unsettled.push(rim);
        self.enqueue(self.retreat_time(id), id, RETREAT);
        None
    }
}

/// When the reaches from the two ends of an edge will meet.
#[inline]
fn closing_time((a, a_region): (Radius, u32), (b, b_region): (Radius, u32), weight: u32) -> i64 {
    let gap = i64::from(weight) - a.base - b.base;
    let speed = a.slope + b.slope;
    let closing = speed > 0 && a_region != b_region;
    std::hint::select_unpredictable(closing, gap >> (speed >> 1 & 1), NEVER)
}
