//! Expressions and OpenQASM statements as written.

use std::rc::Rc;

use num_bigint::BigUint;

use crate::{BinaryOp, Span};

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug)]
pub struct Node<'a> {
    pub kind: NodeKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum NodeKind<'a> {
    Int(u64),
    BigInt(BigUint),
    Float(f64),
    Bool(bool),
    /// With its number of digits.
    BitString(BigUint, usize),
    Duration,
    Name(&'a str),
    Physical(u64),
    /// `q[3]`: the commonest index, kept free of allocation.
    Element(&'a str, u64),
    Index(Box<Node<'a>>, Vec<Node<'a>>),
    /// Start, step and stop.
    Range(Box<[Option<Node<'a>>; 3]>),
    List(Vec<Node<'a>>),
    Prefix(Prefix, Box<Node<'a>>),
    /// Operators applied from left to right. Being flat, a long sum needs no deep recursion.
    Chain(Box<Node<'a>>, Vec<(Infix, Node<'a>)>),
    /// cQASM's `condition ? a : b`.
    Conditional(Box<[Node<'a>; 3]>),
    Call(&'a str, Vec<Node<'a>>),
    Cast(Box<TypeNode<'a>>, Box<Node<'a>>),
    Measure(Box<Node<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOp),
    Concatenate,
    LogicalXor,
}

/// `int[8]`, or `array[int[8], 2, 3]` with `int[8]` as its element.
#[derive(Debug)]
pub struct TypeNode<'a> {
    pub name: Name<'a>,
    pub element: Option<Box<TypeNode<'a>>>,
    pub sizes: Vec<Node<'a>>,
}

pub type Block<'a> = Vec<Statement<'a>>;

#[derive(Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Include(&'a str),
    /// A pragma or an annotation, whole.
    Directive(&'a str),
    Declare(Box<Declaration<'a>>),
    Alias(Name<'a>, Node<'a>),
    Gate(Rc<GateDefinition<'a>>),
    Subroutine(Rc<Subroutine<'a>>),
    /// Of a gate or of a subroutine.
    Call(Call<'a>),
    Assign {
        target: Node<'a>,
        op: Option<BinaryOp>,
        value: Node<'a>,
    },
    Evaluate(Node<'a>),
    Reset(Vec<Node<'a>>),
    Barrier(Vec<Node<'a>>),
    /// `delay` or `nop`.
    Idle(Option<Node<'a>>, Vec<Node<'a>>),
    Scope(Block<'a>),
    /// With a subject this is a `switch`, and each test is a list of values.
    Branch {
        subject: Option<Node<'a>>,
        arms: Vec<(Node<'a>, Block<'a>)>,
        otherwise: Block<'a>,
    },
    For(Box<ForLoop<'a>>),
    While(Node<'a>, Block<'a>),
    Jump(Jump, Option<Node<'a>>),
}

/// In order of how much they leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jump {
    Continue = 1,
    Break,
    Return,
    End,
}

#[derive(Debug)]
pub struct Declaration<'a> {
    pub ty: TypeNode<'a>,
    pub name: Name<'a>,
    pub value: Option<Node<'a>>,
    /// Also of a `readonly` parameter.
    pub constant: bool,
}

#[derive(Debug)]
pub struct GateDefinition<'a> {
    pub name: Name<'a>,
    pub params: Vec<Name<'a>>,
    pub qubits: Vec<Name<'a>>,
    /// `None` for an opaque gate.
    pub body: Option<Block<'a>>,
}

#[derive(Debug)]
pub struct Subroutine<'a> {
    pub name: Name<'a>,
    pub params: Vec<Declaration<'a>>,
    pub result: Option<TypeNode<'a>>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub struct Call<'a> {
    /// Outermost first.
    pub modifiers: Vec<(Name<'a>, Option<Node<'a>>)>,
    pub name: Name<'a>,
    pub args: Vec<Node<'a>>,
    pub operands: Vec<Node<'a>>,
}

#[derive(Debug)]
pub struct ForLoop<'a> {
    pub ty: Option<TypeNode<'a>>,
    pub name: Name<'a>,
    pub values: Node<'a>,
    pub body: Block<'a>,
}

impl<'a> Node<'a> {
    /// The name that it indexes into, or is.
    pub fn root(&self) -> Option<&'a str> {
        match &self.kind {
            NodeKind::Name(name) | NodeKind::Element(name, _) => Some(name),
            NodeKind::Index(base, _) => base.root(),
            _ => None,
        }
    }

    /// Visits it and everything inside it.
    pub fn walk<'n>(&'n self, visit: &mut dyn FnMut(&'n Node<'a>)) {
        visit(self);
        let mut inner = |node: &'n Node<'a>| node.walk(visit);
        match &self.kind {
            NodeKind::Index(base, nodes) => std::iter::once(&**base).chain(nodes).for_each(inner),
            NodeKind::Range(parts) => parts.iter().flatten().for_each(inner),
            NodeKind::List(nodes) | NodeKind::Call(_, nodes) => nodes.iter().for_each(inner),
            NodeKind::Prefix(_, node) | NodeKind::Cast(_, node) | NodeKind::Measure(node) => {
                inner(node);
            }
            NodeKind::Chain(first, rest) => {
                std::iter::once(&**first).chain(rest.iter().map(|link| &link.1)).for_each(inner);
            }
            NodeKind::Conditional(parts) => parts.iter().for_each(inner),
            _ => {}
        }
    }
}

impl<'a> Statement<'a> {
    /// Its own expressions.
    pub fn nodes(&self) -> Vec<&Node<'a>> {
        match &self.kind {
            StatementKind::Declare(declaration) => declaration.value.iter().collect(),
            StatementKind::Alias(_, node)
            | StatementKind::Evaluate(node)
            | StatementKind::While(node, _) => vec![node],
            StatementKind::Call(call) => {
                let modifiers = call.modifiers.iter().flat_map(|modifier| &modifier.1);
                modifiers.chain(&call.args).chain(&call.operands).collect()
            }
            StatementKind::Assign { target, value, .. } => vec![target, value],
            StatementKind::Reset(nodes) | StatementKind::Barrier(nodes) => nodes.iter().collect(),
            StatementKind::Idle(duration, nodes) => duration.iter().chain(nodes).collect(),
            StatementKind::Branch { subject, arms, .. } => {
                subject.iter().chain(arms.iter().map(|arm| &arm.0)).collect()
            }
            StatementKind::For(for_loop) => vec![&for_loop.values],
            StatementKind::Jump(_, value) => value.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// The blocks that it may run.
    pub fn blocks(&self) -> Vec<&Block<'a>> {
        match &self.kind {
            StatementKind::Scope(body) | StatementKind::While(_, body) => vec![body],
            StatementKind::For(for_loop) => vec![&for_loop.body],
            StatementKind::Branch { arms, otherwise, .. } => {
                arms.iter().map(|arm| &arm.1).chain([otherwise]).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Visits the statements of `block`, nested ones too.
pub fn walk<'s, 'a>(block: &'s [Statement<'a>], visit: &mut dyn FnMut(&'s Statement<'a>)) {
    for statement in block {
        visit(statement);
        for inner in statement.blocks() {
            walk(inner, visit);
        }
    }
}
