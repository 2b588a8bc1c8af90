//! Facial takes.

use myoform_core::clip::Times;
use myoform_core::scene::Scene;

use super::{assert_refused, clean, fixture, read, warned};

/// The times of the first channel's keys, in milliseconds.
fn times(scene: &Scene) -> Vec<i64> {
    let Times::Listed(times) = &scene.clips[0].channels[0].times else { unreachable!() };
    times.iter().map(|time| (1e3 * time).round() as i64).collect()
}

/// A table with these times.
fn table(heading: &str, stamps: &str) -> String {
    stamps.split(' ').fold(format!("{heading},jaw\n"), |text, stamp| text + stamp + ",0.5\n")
}

#[test]
fn live_link_face_with_lost_and_dropped_frames() {
    let scene = clean(read("a.csv", fixture("take.csv")));
    assert_eq!(scene.slider_names(), ["EyeBlinkLeft", "JawOpen", "HeadYaw"]);
    assert_eq!((times(&scene), scene.clips[0].frame_time), (vec![0, 33, 100, 167], Some(1.0 / 30.0)));
    assert_eq!(scene.clips[0].channels[1].values, [0.25, 0.5, 0.75, 1.0]);
}

#[test]
fn a_take_as_spreadsheets_save_it_reads_the_same() {
    let (text, expected) = (fixture("take.csv"), clean(read("a.csv", fixture("take.csv"))));
    let quoted =
        text.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\"").replace('.', ","))).collect();
    let numbered =
        text.lines().map(|line| format!(",{line},\n")).collect::<String>().replace("\n,1", "\n7,1");
    for saved in [
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        format!("sep=;\n{}", text.replace(',', ";").replace('.', ",")),
        text.replace(',', "\t"),
        text.replace(',', " , ") + "\n,,,,\n\n",
        text.replace(",0\n", ",0,,,\n").replace("0.25", "25%"),
        quoted,
        numbered,
    ] {
        assert_eq!(clean(read("a.csv", saved.clone())), expected, "{saved}");
    }
}

#[test]
fn every_kind_of_time_counts_from_the_first_row() {
    for (heading, stamps, expected) in [
        ("Time (s)", "10 10.5 12", [0, 500, 2000]),
        ("time_ms", "1000 1002 1004", [0, 2, 4]),
        ("Time", "0:59.5 1:00 1:00.25", [0, 500, 750]),
        ("timestamp", "23:59:59.75 00:00:00.25 00:00:01", [0, 500, 1250]),
        ("Timecode", "01:00:00:23 01:00:00:24 01:00:01:00", [0, 40, 80]),
        ("Timecode", "01:00:00:22 01:00:00:23 01:00:01:00", [0, 42, 83]),
    ] {
        assert_eq!(times(&clean(read("a.csv", table(heading, stamps)))), expected, "{stamps}");
    }
    let drop_frame = table("Timecode", "00:00:58;29 00:00:59;00 00:00:59;01 00:01:00;02");
    assert_eq!(times(&read("a.csv", drop_frame).unwrap().content), [0, 33, 67, 1034]);
}

#[test]
fn guesses_and_losses_are_said() {
    for (text, words, expected) in [
        (table("Frame", "1 2 4"), "30 a second", vec![0, 33, 100]),
        (table("Time", "0 20 40"), "milliseconds", vec![0, 20, 40]),
        (table("Timecode", "0:0:0:0 0:0:0:6"), "60 frames", vec![0, 100]),
        (table("Time", "0 0.5 0.5 0.25 1"), "line 3: this and other rows, 2 in all", vec![0, 500, 1000]),
        (table("Time", "0 0.02 0.04 2"), "line 4: the face is lost", vec![0, 20, 40, 2000]),
        (table("Time", "0 1") + "2", "line 4: it has 1 cells", vec![0, 1000]),
    ] {
        assert_eq!(times(&warned(read("a.csv", text), words)), expected);
    }
}

#[test]
fn a_column_of_remarks_is_left_out() {
    let scene =
        warned(read("a.csv", "time,note,jaw\n0,good take,0.25\n1,,0.5"), "\"note\": it has no numbers");
    assert_eq!(
        (scene.slider_names(), &scene.clips[0].channels[0].values[..]),
        (vec!["jaw"], &[0.25, 0.5][..])
    );
}

#[test]
fn a_bad_take_is_refused_with_its_place() {
    let wide = (0..10_001).fold("time".to_owned(), |text, column| format!("{text},c{column}"));
    for (text, words) in [
        ("jaw,smile\n0,1", "line 1: no column is headed Time"),
        ("time,jaw,jaw\n0,1,1", "two columns are headed \"jaw\""),
        ("time,jaw\n0,1\n#REF!,0\n2,1", "line 3, column \"time\": \"#REF!\" is not a time"),
        ("time,jaw\n0,1\n1,open", "line 3, column \"jaw\": \"open\" is not a number"),
        ("time,jaw\n0,NaN", "not a finite number"),
        ("time,jaw\nnoon,1", "\"noon\" is not a time"),
        ("time,jaw\n0,0,5\n", "line 2: it has 3 cells"),
        ("time,jaw\n0\n1,1", "line 2: it has 1 cells"),
        ("time,jaw\n2,1\n1.5,1", "line 3: its time is 0.500 s before"),
        ("time,jaw\n", "no rows"),
        (&wide, "more than 10000 columns"),
    ] {
        assert_refused(read("a.csv", text), &["a.csv", words]);
    }
}
