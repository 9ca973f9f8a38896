//! Edmonds's alternating trees and blossoms, driven by what the flood reports.
//!
//! A region is a ball or a blossom, which is an odd cycle of regions. Outer regions of a tree grow,
//! inner ones shrink, and the rest are matched and still. Links name balls, never blossoms, so they
//! stay true as blossoms form and shatter. Nothing here recurses.

use crate::decoder::NoMatching;
use crate::flood::{FIRST, Flood, Link, Radius, Report, VACANT, WALL};
use crate::graph::Arcs;
use crate::head_start::Start;

const OUTER: i64 = 1;
const STILL: i64 = 0;
const INNER: i64 = -1;
/// No region, tree or member: number 0 of each is never a real one.
const NONE: u32 = VACANT;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region {
    /// To its match. A tree's root has a link to [`VACANT`].
    mate: Link,
    /// For an inner region, to its parent in the tree; within a blossom, to `sibling`.
    onward: Link,
    /// A blossom's own dual variable. For a ball only the slope is used.
    radius: Radius,
    /// The blossom directly about it, and the next region round that blossom's cycle.
    blossom: u32,
    sibling: u32,
    /// For a blossom, one region of its cycle.
    child: u32,
    /// The ball from which its tree started.
    tree: u32,
    /// For a ball that started a tree, the tree's latest entry in `members`.
    last_member: u32,
    /// The blossom whose search for a common ancestor last came by.
    visitor: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Forest {
    /// The balls, under their own numbers, and then the blossoms.
    regions: Vec<Region>,
    /// Each region that joined a tree (it may have left since), and the tree's entry before that.
    members: Vec<(u32, u32)>,
    trees: usize,
    stack: Vec<u32>,
    cycle: Vec<(u32, Link)>,
    /// Regions still to be opened, each with the ball by which it is matched to the outside.
    closed: Vec<(u32, u32)>,
}

impl std::ops::Index<u32> for Forest {
    type Output = Region;

    fn index(&self, region: u32) -> &Region {
        &self.regions[region as usize]
    }
}

impl std::ops::IndexMut<u32> for Forest {
    fn index_mut(&mut self, region: u32) -> &mut Region {
        &mut self.regions[region as usize]
    }
}

impl Forest {
    /// Completes the matching in `starts`, and gives each matched pair to `emit`.
    pub fn solve(
        &mut self,
        arcs: &Arcs,
        flood: &mut Flood,
        starts: &[Start],
        emit: impl FnMut(Link),
    ) -> Result<(), NoMatching> {
        self.regions.clear();
        self.regions.resize(starts.len(), Region::default());
        self.members.clear();
        self.members.push((NONE, NONE));
        self.trees = 0;
        for (ball, start) in (0..).zip(starts).skip(FIRST as usize) {
            if start.mate == VACANT {
                self.trees += 1;
                self.assign(flood, ball, ball, OUTER);
            } else {
                self[ball].mate = start.link(arcs, ball);
            }
        }
        while self.trees > 0 {
            match flood.advance(arcs).ok_or(NoMatching)? {
                Report::Touch(link) => self.touch(flood, link),
                Report::Vanish(ball) => {
                    // Its parent and child in the tree now touch, through its centre.
                    let Region { mate, onward, .. } = self[ball];
                    self.form_blossom(flood, mate.reversed().then(onward));
                }
                Report::Alarm(blossom) => {
                    let Radius { base, slope } = self[blossom].radius;
                    if slope == INNER && base == flood.now {
                        self.shatter(flood, blossom);
                    }
                }
            }
        }
        self.read_out(flood, starts.len() as u32, emit);
        Ok(())
    }

    /// Makes `region` an outermost region of `tree` (or of none), moving at `slope`.
    fn assign(&mut self, flood: &mut Flood, region: u32, tree: u32, slope: i64) {
        self[region].tree = tree;
        self[region].radius.turn(slope, flood.now);
        if tree != NONE {
            self.members.push((region, self[tree].last_member));
            self[tree].last_member = self.members.len() as u32 - 1;
        }
        if self[region].child == NONE {
            return flood.steer(region, region, slope);
        }
        if slope == INNER {
            flood.set_alarm(self[region].radius.base, region);
        }
        self.stack.push(region);
        while let Some(blossom) = self.stack.pop() {
            let mut part = self[blossom].child;
            loop {
                if self[part].child == NONE {
                    flood.steer(part, region, slope);
                } else {
                    self.stack.push(part);
                }
                part = self[part].sibling;
                if part == self[blossom].child {
                    break;
                }
            }
        }
    }

    fn touch(&mut self, flood: &mut Flood, link: Link) {
        let (tree, other) = (self[flood.region_of(link.from)].tree, flood.region_of(link.to));
        let Region { mate, tree: other_tree, .. } = self[other];
        if other_tree == tree {
            self.form_blossom(flood, link);
        } else if other_tree != NONE {
            self.augment(flood, link);
            self.augment(flood, link.reversed());
        } else if other == WALL || mate.to == WALL {
            self[other].mate = link.reversed();
            self.augment(flood, link);
        } else {
            self[other].onward = link.reversed();
            self.assign(flood, other, tree, INNER);
            self.assign(flood, flood.region_of(mate.to), tree, OUTER);
        }
    }

    /// Matches an outer region along `link`, flips the path to its root, and dissolves its tree.
    fn augment(&mut self, flood: &mut Flood, mut link: Link) {
        let tree = self[flood.region_of(link.from)].tree;
        loop {
            let old = std::mem::replace(&mut self[flood.region_of(link.from)].mate, link);
            if old.to == VACANT {
                break;
            }
            let inner = &mut self[flood.region_of(old.to)];
            inner.mate = inner.onward;
            link = inner.onward.reversed();
        }
        let mut entry = self[tree].last_member;
        while entry != NONE {
            let (region, before) = self.members[entry as usize];
            if self[region].tree == tree {
                self.assign(flood, region, NONE, STILL);
            }
            entry = before;
        }
        self.trees -= 1;
    }

    /// The link from a region of a tree towards the root.
    fn rootward(&self, region: u32) -> Link {
        let region = &self[region];
        if region.radius.slope == INNER { region.onward } else { region.mate }
    }

    /// Takes a region out of play, as part of a blossom or because it has shattered.
    fn retire(&mut self, region: u32, now: i64) {
        self[region].tree = NONE;
        self[region].radius.turn(STILL, now);
    }

    /// Wraps the cycle that `link` closes between two outer regions of one tree.
    fn form_blossom(&mut self, flood: &mut Flood, link: Link) {
        let blossom = self.regions.len() as u32;
        let ends = [link.from, link.to].map(|ball| flood.region_of(ball));
        // Climbing from both ends in turn costs no more than the cycle is long.
        let [mut ancestor, mut other] = ends;
        while ancestor == NONE || self[ancestor].visitor != blossom {
            if ancestor != NONE {
                self[ancestor].visitor = blossom;
                ancestor = flood.region_of(self.rootward(ancestor).to);
            }
            std::mem::swap(&mut ancestor, &mut other);
        }
        self.cycle.clear();
        self.cycle.push((ends[0], link));
        for (side, mut region) in ends.into_iter().enumerate() {
            while region != ancestor {
                let up = self.rootward(region);
                let parent = flood.region_of(up.to);
                self.cycle.push(if side == 0 { (parent, up.reversed()) } else { (region, up) });
                region = parent;
            }
        }
        let Region { mate, tree, .. } = self[ancestor];
        for index in 0..self.cycle.len() {
            let (part, onward) = self.cycle[index];
            self.retire(part, flood.now);
            self[part] =
                Region { onward, blossom, sibling: flood.region_of(onward.to), ..self[part] };
        }
        self.regions.push(Region { mate, child: ancestor, ..Region::default() });
        self.assign(flood, blossom, tree, OUTER);
    }

    /// The region of `blossom`'s cycle that holds `ball`.
    fn part_holding(&self, blossom: u32, ball: u32) -> u32 {
        let mut part = ball;
        while self[part].blossom != blossom {
            part = self[part].blossom;
        }
        part
    }

    /// Opens an inner blossom with no radius left. One side of its cycle takes its place in the
    /// tree, and the other pairs off.
    fn shatter(&mut self, flood: &mut Flood, blossom: u32) {
        let Region { mate, onward, tree, .. } = self[blossom];
        self.retire(blossom, flood.now);
        let [entry, exit] = [onward.from, mate.from].map(|ball| self.part_holding(blossom, ball));
        self.cycle.clear();
        let (mut part, mut last) = (entry, 0);
        while self.cycle.is_empty() || part != entry {
            if part == exit {
                last = self.cycle.len();
            }
            self.cycle.push((part, self[part].onward));
            part = self[part].sibling;
        }
        // The tree's side has an even number of links, so it may be the other way round.
        if last % 2 == 1 {
            last = self.cycle.len() - last;
            self.cycle.reverse();
            for (part, link) in &mut self.cycle {
                (*part, *link) = (self.regions[*part as usize].sibling, link.reversed());
            }
        }
        let mut back = onward;
        for index in 0..self.cycle.len() {
            let (part, ahead) = self.cycle[index];
            let (mate, tree, slope) = match (index > last, index % 2 == 0) {
                (false, true) => (if index == last { mate } else { ahead }, tree, INNER),
                (false, false) => (back, tree, OUTER),
                (true, false) => (ahead, NONE, STILL),
                (true, true) => (back, NONE, STILL),
            };
            self[part] = Region { mate, onward: back, blossom: NONE, ..self[part] };
            self.assign(flood, part, tree, slope);
            back = ahead.reversed();
        }
    }

    /// Turns the matching of regions into one of balls.
    fn read_out(&mut self, flood: &Flood, balls: u32, mut emit: impl FnMut(Link)) {
        for ball in FIRST..balls {
            let region = flood.region_of(ball);
            let mate = self[region].mate;
            if mate.from == ball {
                if mate.to < ball {
                    emit(mate);
                }
                if region != ball {
                    self.closed.push((region, ball));
                }
            }
        }
        while let Some((region, mut part)) = self.closed.pop() {
            // In each cycle about the matched ball, the other regions pair off in order.
            while part != region {
                let mut first = self[part].sibling;
                while first != part {
                    let Region { onward, sibling: second, .. } = self[first];
                    emit(onward);
                    self.closed.extend([(first, onward.from), (second, onward.to)]);
                    first = self[second].sibling;
                }
                part = self[part].blossom;
            }
        }
    }
}
