//! Reads hints from joints' names: the side, the part, and whether a joint is a helper.

use std::collections::{HashMap, HashSet};

use myoform_core::skeleton::{Node, NodeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Left,
    Right,
    Middle,
}

/// The part that a name mentions. `Shoulder`, `Arm`, `Hip`, `Leg`, `Hand` and `Foot` mean different joints to
/// different makers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Hair, clothes, a tail or a prop.
    Accessory,
    Finger,
    Toe,
    Clavicle,
    Shoulder,
    Arm,
    UpperArm,
    Forearm,
    Wrist,
    Hand,
    Hip,
    Leg,
    Thigh,
    Shin,
    Ankle,
    Foot,
    Trunk,
    Neck,
    Head,
}

/// The first row with a word that a name contains gives its role, so longer words come before their parts.
const ROLES: [(Role, &str); 19] = [
    (Role::Accessory, "hair skirt tail cloth cape ribbon scarf sleeve wing weapon slot 髪 スカート 袖"),
    (Role::Toe, "toe ball forefoot footthumb metatars つま先 足先"),
    (Role::Finger, "thumb index pointer handmid handring pinky little finger carpal palm 指"),
    (Role::Clavicle, "clav collar scapula"),
    (Role::Forearm, "forearm lowerarm lowarm loarm armlower elbow radius ひじ 肘 前腕"),
    (Role::UpperArm, "upperarm uparm armupper humerus shldr bicep 上腕"),
    (Role::Thigh, "upleg upperleg legupper thigh femur"),
    (Role::Shin, "lowerleg lowleg loleg leglower calf shin knee tibia ひざ 膝"),
    (Role::Wrist, "wrist 手首"),
    (Role::Ankle, "ankle 足首"),
    (Role::Hand, "hand"),
    (Role::Foot, "foot"),
    (Role::Shoulder, "shoulder 肩"),
    (Role::Arm, "arm 腕"),
    (Role::Leg, "leg 足"),
    (Role::Neck, "neck 首"),
    (Role::Head, "head 頭"),
    (Role::Hip, "hip pelvis 下半身 腰"),
    (Role::Trunk, "spine chest abdomen torso waist buttock 上半身"),
];
/// These mean a finger only as whole words, and in a name that has no other role.
const VAGUE_FINGERS: &str = "ring middle";
const TWIST: &str = "twist roll share helper 捩";
const CONTROL: &str = "ik fk ctrl control mch pole target tweak ｉｋ";
const TIP: &str = "end tip nub leaf top 先";
/// What makers put in names that says nothing about the part.
const NOISE: &str = "def org mixamorig bip armature";
/// A word is a maker's prefix or suffix if it is in this fraction of the joints' names. Less drops words such as
/// "hand" from a skeleton that is mostly fingers.
const COMMON: f64 = 0.8;

#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub side: Side,
    /// The other words and the numbers, in lower case, without separators or a maker's prefix and suffix.
    /// `mixamorig:LeftForeArm1`, `forearm_1_l` and `DEF-forearm1.L` all have `forearm1`.
    pub key: String,
    /// The key without its numbers.
    pub text: String,
    pub role: Option<Role>,
    pub is_twist: bool,
    /// Whether it is a part of a rig's controls or mechanism.
    pub is_control: bool,
    /// Whether it only marks the end of its parent's bone.
    pub is_tip: bool,
}

impl Name {
    pub fn is(&self, roles: &[Role]) -> bool {
        self.role.is_some_and(|role| roles.contains(&role))
    }

    /// Whether it has any of these words, which spaces separate.
    pub fn contains(&self, words: &str) -> bool {
        contains(&self.text, words)
    }

    pub fn is_helper(&self) -> bool {
        self.is_twist || self.is_control || self.is_tip
    }
}

/// Reads the name of every node.
pub(crate) fn read(nodes: &[Node]) -> Vec<Name> {
    let split: Vec<_> = nodes.iter().map(|node| sided_words(&node.name)).collect();
    let (mut counts, mut joints) = (HashMap::<&str, usize>::new(), 0);
    for (_, (_, words)) in nodes.iter().zip(&split).filter(|(node, _)| node.kind == NodeKind::Joint) {
        let distinct: HashSet<_> = words.iter().filter(|word| !is_number(word)).collect();
        distinct.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
        joints += 1;
    }
    let is_common =
        |word: &str| counts.get(word).is_some_and(|&count| count as f64 >= COMMON * joints as f64);
    let mut names: Vec<_> = split.iter().map(|(side, words)| name(*side, words, is_common)).collect();
    name_lone_palms_hands(nodes, &mut names);
    names
}

/// Several palm bones side by side are metacarpals, but one alone is the hand.
fn name_lone_palms_hands(nodes: &[Node], names: &mut [Name]) {
    let mut palms = HashMap::<_, Vec<_>>::new();
    for node in (0..nodes.len()).filter(|&node| names[node].contains("palm")) {
        palms.entry(nodes[node].parent).or_default().push(node);
    }
    for lone in palms.values().filter(|palms| palms.len() == 1) {
        names[lone[0]].role = Some(Role::Hand);
    }
}

fn name(side: Side, words: &[String], is_common: impl Fn(&str) -> bool) -> Name {
    let is_noise = |word: &str| is_among(word, NOISE) || is_common(word);
    // The number in `Bip01` or `Character1` belongs to the prefix.
    let first = words.iter().position(|word| !is_noise(word) && !is_number(word));
    let kept: Vec<&str> = match first {
        Some(first) => words[first..].iter().map(String::as_str).filter(|word| !is_noise(word)).collect(),
        None => words.iter().map(String::as_str).collect(),
    };
    let text: String = kept.iter().copied().filter(|word| !is_number(word)).collect();
    let has = |wanted: &str| kept.iter().any(|word| is_among(word, wanted));
    Name {
        side,
        key: kept.concat(),
        role: role(&text).or(has(VAGUE_FINGERS).then_some(Role::Finger)),
        is_twist: contains(&text, TWIST),
        is_control: has(CONTROL),
        is_tip: has(TIP),
        text,
    }
}

fn role(text: &str) -> Option<Role> {
    ROLES.iter().find(|(_, words)| contains(text, words)).map(|(role, _)| *role)
}

/// The side, and the other words.
fn sided_words(name: &str) -> (Side, Vec<String>) {
    let (mut side, mut rest) = (Side::Middle, Vec::new());
    for mut word in words(name.rsplit([':', '|']).next().unwrap_or(name)) {
        for (found, long, letter) in [(Side::Left, ["left", "左"], 'l'), (Side::Right, ["right", "右"], 'r')]
        {
            // In `lhand` and `rfemur` only a known word tells that the first letter is a side.
            let is_known = |rest: &&str| ROLES.iter().any(|(_, words)| starts_with(rest, words));
            let without = (long.iter().find_map(|mark| word.split_once(mark)))
                .map(|(before, after)| [before, after].concat())
                .or(word
                    .strip_prefix(letter)
                    .filter(|rest| rest.is_empty() || is_known(rest))
                    .map(Into::into));
            if let Some(without) = without {
                (side, word) = (found, without);
            }
        }
        rest.extend(Some(word).filter(|word| !word.is_empty()));
    }
    (side, rest)
}

/// Splits at separators, between letters and digits, and where a capital starts a word, as in `LHipJoint`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<_> = name.chars().collect();
    let mut words = vec![String::new()];
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (letters[index.saturating_sub(1)], letters.get(index + 1));
        let is_capital = letter.is_uppercase()
            && (!before.is_uppercase() || after.is_some_and(|after| after.is_lowercase()));
        if !letter.is_alphanumeric() || is_capital || letter.is_numeric() != before.is_numeric() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words
}

fn is_number(word: &str) -> bool {
    word.starts_with(char::is_numeric)
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

fn contains(text: &str, words: &str) -> bool {
    words.split(' ').any(|word| text.contains(word))
}

fn starts_with(text: &str, words: &str) -> bool {
    words.split(' ').any(|word| text.starts_with(word))
}
