//! A circuit cut into runs of gates on one pair of wires, which are shortened and routed as wholes.

use std::ops::Range;

use crate::kak::Kak;
use crate::turn::NEGLIGIBLE;
use crate::wires::{Step, Wires};
use crate::{Error, Meter};

/// One round of shortening can join blocks for the next.
const ROUNDS: usize = 4;

/// A run of gates on one pair, or else one other step; either way with the turns that lead up to it.
pub struct Block {
    pub czs: usize,
    steps: Range<usize>,
}

/// Each block comes after all those that it must follow.
pub struct Blocks {
    pub list: Vec<Block>,
    pub n_wires: usize,
    /// Block by block, then the turns that end the wires.
    steps: Vec<Step>,
}

impl Blocks {
    /// With each block rewritten that can do with fewer CZs.
    pub fn shortened(steps: Vec<Step>, n_wires: usize, meter: Meter) -> Result<Self, Error> {
        let mut whole = Self::new(steps, n_wires);
        for _ in 0..ROUNDS {
            let mut shorter = Vec::new();
            for (index, block) in whole.list.iter().enumerate() {
                meter.tick(index)?;
                shorter.extend(whole.shorter(block).map(|kak| (index, kak)));
            }
            if shorter.is_empty() {
                break;
            }
            let (mut wires, mut shorter) = (Wires::new(n_wires), shorter.iter().peekable());
            for (index, block) in whole.list.iter().enumerate() {
                match (shorter.next_if(|(at, _)| *at == index), whole.pair(block)) {
                    (Some((_, kak)), Some(pair)) => kak.write(pair, &mut wires),
                    _ => whole.of(block).iter().for_each(|step| wires.push(step.clone())),
                }
            }
            whole.tail().iter().for_each(|step| wires.push(step.clone()));
            whole = Self::new(wires.finish(), n_wires);
        }
        Ok(whole)
    }

    fn new(steps: Vec<Step>, n_wires: usize) -> Self {
        const TAIL: usize = usize::MAX;
        let mut blocks: Vec<Block> = Vec::new();
        let mut owners = vec![TAIL; steps.len()];
        // Turns are merged, so at most one waits on a wire for the step that it leads up to.
        let (mut latest, mut waiting) = (vec![TAIL; n_wires], vec![None; n_wires]);
        for (index, step) in steps.iter().enumerate() {
            let owner = match *step {
                Step::Turn(wire, _) => {
                    waiting[wire] = Some(index);
                    continue;
                }
                Step::Cz([a, b])
                    if latest[a] == latest[b]
                        && blocks.get(latest[a]).is_some_and(|b| b.czs > 0) =>
                {
                    latest[a]
                }
                _ => {
                    blocks.push(Block { czs: 0, steps: 0..0 });
                    blocks.len() - 1
                }
            };
            step.wires().iter().for_each(|&wire| latest[wire] = owner);
            let turns = step.wires().iter().filter_map(|&wire| waiting[wire].take());
            for member in turns.chain([index]) {
                owners[member] = owner;
                blocks[owner].steps.end += 1;
            }
            blocks[owner].czs += usize::from(matches!(step, Step::Cz(_)));
        }
        // A counting sort of the steps by owner.
        let mut end = 0;
        for block in &mut blocks {
            let size = std::mem::replace(&mut block.steps, end..end).len();
            end += size;
        }
        let (mut sorted, mut tail) = (vec![Step::Reset(0); steps.len()], end..end);
        for (step, owner) in steps.into_iter().zip(owners) {
            let range = blocks.get_mut(owner).map_or(&mut tail, |block| &mut block.steps);
            sorted[range.end] = step;
            range.end += 1;
        }
        Self { list: blocks, n_wires, steps: sorted }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn czs(&self) -> usize {
        self.list.iter().map(|block| block.czs).sum()
    }

    pub fn renumber(&mut self, place: impl Fn(usize) -> usize) {
        self.steps.iter_mut().for_each(|step| *step = step.moved(&place));
    }

    pub fn of(&self, block: &Block) -> &[Step] {
        &self.steps[block.steps.clone()]
    }

    /// The step that acts on all the block's wires.
    pub fn last(&self, block: &Block) -> &Step {
        &self.steps[block.steps.end - 1]
    }

    pub fn pair(&self, block: &Block) -> Option<[usize; 2]> {
        if let Step::Cz(pair) = self.last(block) { Some(*pair) } else { None }
    }

    /// The turns that come after all blocks.
    pub fn tail(&self) -> &[Step] {
        &self.steps[self.list.last().map_or(0, |block| block.steps.end)..]
    }

    fn shorter(&self, block: &Block) -> Option<Kak> {
        let steps = self.of(block);
        if block.czs < 2 || (block.czs == 2 && needs_both_czs(steps)) {
            return None;
        }
        Kak::new(steps, self.pair(block)?[0]).filter(|kak| kak.czs() < block.czs)
    }
}

/// Two CZs that did not cancel make one only around a lone turn that takes a pole to the equator.
fn needs_both_czs(steps: &[Step]) -> bool {
    let [.., Step::Cz(_), Step::Turn(_, turn), _] = steps else { return true };
    let [w, _, _, z] = turn.0;
    (w * w + z * z - 0.5).abs() > NEGLIGIBLE
}
