use roadseg::road::Weights;
use roadseg::settings::Settings;

#[test]
fn an_unknown_key_or_an_impossible_value_is_named() {
    let patch = "[[model.patch]]\nleft_fraction = 0.6\nright_fraction = 0.4\ntop_fraction = 0.7\nbottom_fraction = 0.9";
    for (text, named) in [
        ("[model]\nhalf_life = 2", "half_life"),
        ("[modle]", "modle"),
        ("[model]\nhalf_life_s = -1", "model.half_life_s"),
        ("[model]\nhalf_life_s = nan", "model.half_life_s"),
        ("[model]\nhalf_life_s = \"2\"", "half_life_s"),
        ("[model]\nkind = \"best\"", "stanley"),
        ("[source]\nrate_fps = 0", "source.rate_fps"),
        ("[source]\nsize_px = \"9000x100\"", "8192"),
        ("version = 2", "version"),
        (patch, "right_fraction"),
    ] {
        let error = Settings::parse(text).unwrap_err().to_string();
        assert!(error.contains(named) && !error.contains('\n'), "{text}: {error}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "\u{feff}# Straße\r\n[model]\r\nhalf_life_s = 2\r\n");
    let path = folder.path().join("settings.toml");
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Settings::load(&path).unwrap().model.half_life_s, 2.0);
    }
}

#[test]
fn every_shipped_profile_loads() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/launch")).unwrap().map(|entry| entry.unwrap().path());
    let profiles: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect();
    assert!(profiles.len() >= 3);
    for profile in profiles {
        let settings = Settings::load(&profile).unwrap();
        assert_eq!(settings == Settings::default(), profile.ends_with("default.toml"), "{}", profile.display());
    }
}

/// Left to itself, `rpicam-vid` reads a small picture from the middle of the sensor.
#[test]
fn the_raspberry_pi_s_commands_ask_for_the_whole_sensor() {
    for text in [include_str!("../../launch/raspberry-pi.toml"), include_str!("../../launch/shell/roadseg-run.1")] {
        let commands: Vec<_> =
            text.lines().map(|line| line.replace('\\', "")).filter(|line| line.contains("rpicam-vid -t")).collect();
        assert!(!commands.is_empty() && commands.iter().all(|line| line.contains("--mode 1640:1232")), "{commands:?}");
    }
}

#[test]
fn saved_weights_load_whole_and_damaged_ones_are_refused() {
    let (folder, mut settings) = (tempfile::tempdir().unwrap(), Settings::default());
    (settings.model.weights, settings.model.half_life_s) = (Some(Weights::shipped()), 3.0);
    let path = folder.path().join("fitted.toml");
    settings.save(&path).unwrap();
    assert_eq!(Settings::load(&path).unwrap(), settings);

    let text = std::fs::read_to_string(&path).unwrap();
    // A byte for each of 350,000 weights, in Base64.
    assert!(text.len() < 512_000, "{}", text.len());
    let at = text.find("parameters = ").unwrap() + 5000;
    let damaged = format!("{}{}{}", &text[..at], if &text[at..=at] == "A" { "B" } else { "A" }, &text[at + 1..]);
    assert!(Settings::parse(&damaged).unwrap_err().to_string().contains("damaged"));
}
