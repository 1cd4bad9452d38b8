//! Image files as cameras, phones and scripts save them.

use image::codecs::jpeg::JpegEncoder;
use image::{ImageBuffer, ImageEncoder, Rgb, RgbImage};
use roadseg::frame::FrameBuffer;
use roadseg::image_file::read_image;
use roadseg::source::{BufferLayout, BufferUnpacker, Reading, SourceFormat};

use crate::support::{Folder, SIZE, iou};

fn frame(folder: &Folder, number: usize) -> RgbImage {
    image::open(folder.path(&format!("drive/frames/f{number}.png"))).unwrap().into_rgb8()
}

fn jpeg(picture: &RgbImage, exif: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 95);
    encoder.set_exif_metadata(exif.into()).unwrap();
    picture.write_with_encoder(encoder).unwrap();
    bytes
}

#[test]
fn a_jpeg_that_lacks_only_its_end_mark_gives_the_same_mask() {
    let folder = Folder::with_drive(1);
    folder.ffmpeg("-i drive/frames/f0.png -q:v 2 -pix_fmt yuvj420p whole.jpg");
    let whole = folder.read("whole.jpg");
    let unmarked = &whole[..whole.len() - 2];
    std::fs::create_dir(folder.path("photos")).unwrap();
    for (name, bytes) in
        [("a", &whole[..]), ("b", unmarked), ("c", &whole[..whole.len() - 1]), ("d", &[unmarked, &[0; 99]].concat())]
    {
        folder.write(&format!("photos/{name}.jpg"), bytes);
    }
    folder.roadseg("run photos --stills --masks masks").expect(0);
    assert!(folder.masks("masks") == vec![folder.masks("masks")[0].clone(); 4]);

    for (name, image) in [("marked", &whole[..]), ("unmarked", unmarked)] {
        folder.write("stream", image.repeat(3));
        let mut command = folder.command("roadseg", &format!("run - --masks {name}"));
        Folder::finish(command.stdin(std::fs::File::open(folder.path("stream")).unwrap())).expect(0);
    }
    assert!(folder.masks("marked").len() == 3 && folder.masks("unmarked") == folder.masks("marked"));
}

#[test]
fn a_jpeg_that_lacks_part_of_its_picture_is_refused_wherever_it_is_cut() {
    let folder = Folder::with_drive(1);
    let whole = jpeg(&frame(&folder, 0), &[]);
    let (mut picture, layout) = (FrameBuffer::default(), BufferLayout::packed(SourceFormat::Mjpeg, SIZE));
    let mut is_read = |bytes: &[u8]| {
        folder.write("cut.jpg", bytes);
        let by_camera = BufferUnpacker::default().unpack(bytes, layout, std::time::Instant::now(), &mut picture);
        [read_image(&folder.path("cut.jpg"), &mut picture).is_ok(), by_camera == Reading::Frame]
    };
    assert_eq!(is_read(&whole[..whole.len() - 2]), [true; 2]);
    // libav does not notice a cut within the last blocks, which are a corner of 8 by 8 pixels.
    for length in (3..700).step_by(7).chain((700..whole.len() - 150).step_by(211)) {
        let padded = [&whole[..length], &vec![0; whole.len()]].concat();
        assert_eq!([is_read(&whole[..length]), is_read(&padded)], [[false; 2]; 2], "{length} of {}", whole.len());
    }
}

#[test]
fn a_sensor_s_bits_at_the_low_end_of_sixteen_give_the_mask_of_the_eight_bit_picture() {
    let folder = Folder::with_drive(1);
    let save = |name: &str, picture: &RgbImage, widen: &dyn Fn(u16) -> u16| {
        let samples = picture.iter().map(|&level| widen(level.into())).collect();
        ImageBuffer::<Rgb<u16>, Vec<u16>>::from_raw(320, 180, samples).unwrap().save(folder.path(name)).unwrap();
    };
    let picture = frame(&folder, 0);
    for (bits, kind) in [(8, "png"), (10, "png"), (12, "png"), (12, "tiff"), (14, "png"), (16, "png")] {
        let widen = |level| (level << (bits - 8)) | (level >> (16 - bits));
        save(&format!("drive/frames/{kind}{bits}.{kind}"), &picture, &widen);
    }
    folder.roadseg("run drive/frames --stills --masks masks").expect(0);
    let plain = folder.masks("masks").remove(0);
    assert!(plain.contains(&255) && folder.masks("masks") == vec![plain.clone(); 7]);
    folder.ffmpeg("-i drive/frames/png12.png -c copy twelve.mov");
    folder.roadseg("run twelve.mov --masks video").expect(0);
    assert!(folder.masks("video") == [plain]);

    // A dark picture stays dark, and the noise of a covered lens is no road at any gain.
    save("dark.png", &picture, &|level| level / 40 * 257);
    let noise = |place: u32| 200 + (place.wrapping_mul(place).wrapping_mul(2_654_435_761) >> 27) as u16;
    ImageBuffer::from_fn(320, 180, |x, y| image::Luma([noise(320 * y + x)])).save(folder.path("covered.png")).unwrap();
    for name in ["dark.png", "covered.png"] {
        assert_eq!(folder.roadseg(&format!("run {name} --report -")).expect(0).json()["state"], "blind", "{name}");
    }
}

#[test]
fn a_photo_s_exif_rotation_is_followed_whatever_its_name() {
    let folder = Folder::with_drive(1);
    let sideways = image::imageops::rotate270(&frame(&folder, 0));
    let photo = jpeg(&sideways, b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0");
    let with_gain_map = [&photo[..], &jpeg(&RgbImage::new(45, 80), &[])].concat();
    std::fs::create_dir(folder.path("download")).unwrap();
    for (name, bytes) in [("phone.JPG", &photo), ("photo", &photo), ("hdr.tmp", &with_gain_map), ("download/1", &photo)]
    {
        folder.write(name, bytes);
        let source = name.split('/').next().unwrap();
        folder.roadseg(&format!("run {source} --masks {source}.masks")).expect(0);
        let [mask] = &folder.masks(&format!("{source}.masks"))[..] else { panic!("{name} is one frame") };
        assert!(mask.dimensions() == (320, 180) && iou(mask, &folder.masks("drive/labels")[0]) > 0.93, "{name}");
    }
}

#[test]
fn a_stream_of_images_in_one_file_stays_a_video() {
    let folder = Folder::with_video(4);
    for format in ["mjpeg", "apng", "image2pipe -c:v png", "image2pipe -c:v ppm"] {
        folder.ffmpeg(&format!("-i plain.mp4 -f {format} stream"));
        folder.roadseg("run stream --report report --overwrite").expect(0);
        assert_eq!(folder.report("report").len(), 4, "{format}");
    }
}

#[test]
fn images_named_by_their_time_are_read_in_order_of_time() {
    let (folder, times) = (Folder::new(), ["9.95", "10", "10.05", "10.1", "10.15", "10.2"]);
    std::fs::create_dir(folder.path("frames")).unwrap();
    for (place, time) in times.iter().enumerate() {
        RgbImage::new(32 + place as u32, 32).save(folder.path(&format!("frames/{time}.png"))).unwrap();
    }
    let stream = folder.roadseg("run frames --masks -").expect(0).stdout;
    let places: Vec<_> =
        (32..38).map(|width| memchr::memmem::find(&stream, format!("\n{width} 32\n").as_bytes()).unwrap()).collect();
    assert!(places.is_sorted(), "{places:?}");
}

#[test]
fn images_of_a_format_that_cannot_be_read_are_named() {
    let folder = Folder::with_drive(2);
    std::fs::create_dir(folder.path("phone")).unwrap();
    for name in ["drive/frames/f2.HEIC", "drive/frames/f3.avif", "phone/a.heic"] {
        folder.write(name, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic");
    }
    let log = folder.roadseg("run drive/frames --masks masks").expect(0).stderr;
    assert!(log.contains("f2.HEIC, f3.avif") && folder.names("masks").len() == 2, "{log}");
    folder.roadseg("run phone").refused(1, &["a.heic", "convert"]);
    folder.roadseg("run phone/a.heic").refused(1, &["HEIC", "convert"]);
}
