use fastrand::Rng;
use myoform_tests::random::between;

use super::{assert_refused, clean, edited, fixture, read, warned};

fn hierarchy() -> String {
    fixture("arm.bvh").split("MOTION").next().unwrap().into()
}

#[test]
fn braces_may_share_a_line() {
    let expected = clean(read("a.bvh", fixture("arm.bvh")));
    let unindented = fixture("arm.bvh").replace("  ", "");
    for text in [unindented.replace("\n{", " {"), unindented.replace("\n{\n", "{").replace("\n}", "}")] {
        assert_eq!(clean(read("a.bvh", text)), expected);
    }
}

#[test]
fn several_roots_load_with_a_warning() {
    let prop = "ROOT prop\n{\nOFFSET 0 0 0\nCHANNELS 1 Yposition\n}\n";
    let text = format!("{}{prop}MOTION\nFrames: 1\nFrame Time: 1\n{}7", hierarchy(), "0 ".repeat(12));
    let scene = warned(read("a.bvh", text), "2 roots");
    assert_eq!((&*scene.nodes[4].name, scene.nodes[4].parent), ("prop", None));
    assert_eq!(scene.clips[0].channels.last().unwrap().values, [0.0, 7.0, 0.0]);
}

#[test]
fn a_skeleton_without_motion_loads_with_a_warning() {
    for end in ["", "MOTION\n", "MOTION\nFrames: 0\n", "MOTION\nFrames: 0\nFrame Time: 0.04\n"] {
        let scene = warned(read("a.bvh", hierarchy() + end), "only the skeleton");
        assert_eq!((scene.nodes.len(), scene.clips.len()), (4, 0));
    }
}

#[test]
fn a_wrong_frame_count_loads_with_a_warning() {
    let expected = clean(read("a.bvh", fixture("arm.bvh")));
    for count in ["0", "2", "4"] {
        let text = edited("arm.bvh", &[("Frames: 3", &format!("Frames: {count}"))]);
        assert_eq!(warned(read("a.bvh", text), "but holds 3"), expected);
    }
}

#[test]
fn a_last_row_cut_anywhere_before_its_last_number_is_left_out_with_a_warning() {
    let text = fixture("arm.bvh");
    for end in text.find("-1.000000").unwrap() + 1..=text.rfind("7.5").unwrap() {
        assert_eq!(warned(read("a.bvh", &text[..end]), "cut off").clips[0].frame_count(), 2);
    }
}

#[test]
fn a_row_of_the_wrong_width_never_shifts_the_others() {
    for (row, count) in [("0.25", "11 numbers"), ("0.25 90.0 1", "13 numbers")] {
        let text = edited("arm.bvh", &[("0.25 90.0", row)]);
        assert_refused(read("a.bvh", text), &["line 25", count, "12 channels"]);
    }
}

/// A take of about 700 KB, which is read in several pieces.
#[test]
fn a_long_take_reads_the_same_however_its_rows_are_laid_out() {
    let rng = &mut Rng::with_seed(1);
    let mut number = |_| format!("{:.1$}", between(rng, -400.0, 400.0), rng.usize(..10));
    let rows: Vec<[String; 12]> = (0..6000).map(|_| std::array::from_fn(&mut number)).collect();
    let take = |separator: &str, end: &str| {
        let rows: String = rows.iter().map(|row| row.join(separator) + end).collect();
        format!("{}MOTION\nFrames: 6000\nFrame Time: 0.04\n{rows}", hierarchy())
    };
    let expected = clean(read("a.bvh", take(" ", "\n")));
    let positions: Vec<_> =
        rows.iter().flat_map(|row| &row[..3]).map(|word| word.parse::<f64>().unwrap() as f32).collect();
    assert_eq!(expected.clips[0].channels[0].values, positions);
    for (separator, end, lines) in
        [(" ", "\r\n", 1), ("\t", "\r", 1), ("\u{A0}", " # é\n\n", 2), ("\r\n", "\r\n", 12)]
    {
        let text = take(separator, end);
        assert_eq!(clean(read("a.bvh", text.clone())), expected);
        let line = format!("line {}:", hierarchy().lines().count() + 4 + 6000 * lines);
        assert_refused(read("a.bvh", text + "1 2 three"), &[&line, "\"three\""]);
    }
    let utf16 =
        format!("\u{FEFF}{}", take(" ", "\n")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(clean(read("a.bvh", utf16)), expected);
}

#[test]
fn a_line_end_that_straddles_two_pieces_counts_once() {
    // One of the two paddings puts a CR last in each piece.
    for padding in ["", " "] {
        let text = format!("{}{padding}{}oops", fixture("arm.bvh"), "\r\n".repeat(300_000));
        assert_refused(read("a.bvh", text), &["line 300027:", "\"oops\""]);
    }
}
