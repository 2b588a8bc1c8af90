use myoform_tools::author::{infer, pose_of};

/// The last name's pose, as its sliders and their values.
fn reading(names: &str, declared: &[&str]) -> Result<String, String> {
    let names: Vec<_> = names.split(' ').collect();
    let definition = infer(&names, declared).map_err(|error| error.to_string())?;
    let pose = pose_of(&definition, names[names.len() - 1]).unwrap();
    let set = definition.sliders.iter().zip(pose).filter(|(_, value)| *value != 0.0);
    Ok(set.map(|(slider, value)| format!("{}={value}", slider.name)).collect::<Vec<_>>().join(" "))
}

#[test]
fn clear_names_are_read() {
    for (names, pose) in [
        ("smile smile_50", "smile=0.5"),
        ("smile smile_150", "smile=1.5"),
        ("brow_n100", "brow=-1"),
        ("brow_n100 brow_n25", "brow=-0.25"),
        ("smile jawOpen jawOpen_smile", "jawOpen=1 smile=1"),
        ("jaw_open lip_up jaw_open_lip_up", "jaw_open=1 lip_up=1"),
        ("smile smile_L", "smile_L=1"),
        ("brow_X brow_X_n100 smile_X brow_X_n100_smile_X", "brow_X=-1 smile_X=1"),
        ("a b a_b_50", "a=1 b=0.5"),
        ("a b a_b a_100_b_50", "a=1 b=0.5"),
        ("a b a_b a_50_b_50", "a=0.5 b=0.5"),
        ("a b a_b a_b_n100", "a=1 b=-1"),
        ("a b c a_b a_b_c", "a=1 b=1 c=1"),
        ("AU6 AU12 AU6_12", "AU12=1 AU6=1"),
        ("AU1 AU2 AU1_2", "AU1=1 AU2=1"),
        ("AU06 AU12 AU25 AU12_6_25", "AU06=1 AU12=1 AU25=1"),
        ("AU12 AU25 AU12_25", "AU12=1 AU25=1"),
        ("AU12 AU25 AU12_50 AU12+25", "AU12=1 AU25=1"),
        ("AU12 AU12_50", "AU12=0.5"),
        ("AU12 AU12_50 AU12_25", "AU12=0.25"),
        ("AU6_L AU12_L AU6_12_L", "AU12_L=1 AU6_L=1"),
        ("AU6L AU12L AU6L_12L", "AU12L=1 AU6L=1"),
        ("cheekRaiser_L mouthSmile_L cheekRaiser_mouthSmile_L", "cheekRaiser_L=1 mouthSmile_L=1"),
        ("mouth_funnel mouth_funnel_UL", "mouth_funnel_UL=1"),
        ("mouth_cornerPull mouth_cornerPull_left", "mouth_cornerPull_left=1"),
        ("笑 顎 笑_顎", "笑=1 顎=1"),
    ] {
        assert_eq!(reading(names, &[]).as_deref(), Ok(pose), "{names}");
    }
}

#[test]
fn an_unclear_name_is_a_question() {
    for names in [
        "smile smile_wide",
        "smile jaw_smile",
        "smile_50",
        "viseme viseme_01",
        "Blink Blink_2",
        "pose pose_10 pose_11",
        "smile smile_100",
        "smile smile",
        "a b a_b b_a",
        "a b a_b a_b_50",
        "a b a_150_b",
        "a_50_b",
        "a a_0",
        "a_",
        "Tv_a",
        "AU6 AU6_12",
        "AU12 AU25 AU12_50 AU12_25",
    ] {
        let question = reading(names, &[]).unwrap_err();
        assert!(
            question.contains('?') && question.contains(&format!("{:?}", names.rsplit(' ').next().unwrap())),
            "{question}"
        );
    }
    let question = reading("AU6 AU6_12", &[]).unwrap_err();
    assert!(
        question.contains("a combo of AU6 and AU12") && question.contains("\"AU6\" at 12%"),
        "{question}"
    );
    assert!(
        reading("a_b_c", &["a", "b_c", "a_b", "c"])
            .unwrap_err()
            .contains("is it \"a\" + \"b_c\" or \"a_b\" + \"c\"?")
    );
}

#[test]
fn declaring_a_slider_answers() {
    for (names, slider, pose) in [
        ("smile smile_wide", "smile_wide", "smile_wide=1"),
        ("smile smile_wide", "wide", "smile=1 wide=1"),
        ("viseme_01", "viseme_01", "viseme_01=1"),
        ("smile_50", "smile", "smile=0.5"),
        ("Blink Blink_2", "Blink_2", "Blink_2=1"),
        ("AU12 AU25 AU12_25", "AU12", "AU12=0.25"),
        ("smile smile_5", "smile", "smile=0.05"),
    ] {
        assert_eq!(reading(names, &[slider]).as_deref(), Ok(pose));
    }
}
