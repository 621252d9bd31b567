package dataset

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// greyPNG returns a picture of the given width.
func greyPNG(t *testing.T, width int, pixels ...byte) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := png.Encode(&out, &image.Gray{Pix: pixels, Stride: width, Rect: image.Rect(0, 0, width, len(pixels)/width)}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// blockJPEG returns a picture with a square of 8 pixels for each value, side by side, which JPEG keeps exactly.
func blockJPEG(t *testing.T, values ...byte) []byte {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, 8*len(values), 8))
	for i := range picture.Pix {
		picture.Pix[i] = values[i%picture.Stride/8]
	}
	var out bytes.Buffer
	if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: 100}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// withChunk puts a chunk after the header of a PNG.
func withChunk(picture []byte, kind string, data []byte) []byte {
	const afterHeader = 33
	chunk := append(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), kind...), data...)
	return slices.Insert(picture, afterHeader, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))...)
}

// withSegment puts a segment at the start of a JPEG.
func withSegment(picture []byte, marker byte, data string) []byte {
	return slices.Insert(picture, 2, append([]byte{0xff, marker, 0, byte(2 + len(data))}, data...)...)
}

func folderOf(t *testing.T, files map[string][]byte) string {
	t.Helper()
	folder := t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestNumbersInTheNamesOfFrames(t *testing.T) {
	for _, names := range []string{
		"t_0.0 t_0.05 t_0.1 t_0.15 t_0.2",
		"t-10 t-2.5 t-0.5 t0 t1.5",
		"t0 t0,25 t0,5 t1 t1,5",
		"t2e-05 t8e-05 t0.0001 t0.5 t1e+06",
		"frame-1 frame-2 frame-9 frame-10 frame-11",
		"2024-01-09 2024-01-10 2024-01-31 2024-02-01 2024-02-02",
		"0.5s 1s 1.25s 1.5s 10.125s",
		"s0.50_0 s0.50_0.25 s0.50_0.5 s0.50_1 s0.50_1.5",
		"0.000 0.050 0.100 2.000 10.000",
		"clip1.2 clip1.9 clip1.10 clip1.11 clip2.1",
	} {
		files := map[string][]byte{}
		for i, name := range strings.Fields(names) {
			files[name+".png"] = greyPNG(t, 1, byte(i*i))
		}
		wantRows(t, "0, 1, 4, 9, 16", Options{}, folderOf(t, files))
	}
}

func TestPicturesOfOtherTypesAreNamed(t *testing.T) {
	files := map[string][]byte{"f1.png": greyPNG(t, 1, 5), "f1.json": []byte("{}"), "notes.txt": []byte("a")}
	wantWarning(t, wantRows(t, "5", Options{}, folderOf(t, files)), "")
	files["f0.bmp"], files["f2.TIF"] = []byte("BM"), []byte("II*\x00")
	wantWarning(t, wantRows(t, "5", Options{}, folderOf(t, files)), "2 pictures...f0.bmp...convert")
	delete(files, "f1.png")
	wantError(t, "2 pictures...f0.bmp...convert", Options{}, folderOf(t, files))
}

func TestPicturesAreTurnedUpright(t *testing.T) {
	// As Pillow's exif_transpose shows the picture with the rows 1 2 3 and 4 5 6.
	for i, want := range []string{
		"1 2 3 4 5 6", "3 2 1 6 5 4", "6 5 4 3 2 1", "4 5 6 1 2 3", "1 4 2 5 3 6", "4 1 5 2 6 3", "6 3 5 2 4 1", "3 6 2 5 1 4",
	} {
		exif := "MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(i+1)) + "\x00\x00"
		folder := folderOf(t, map[string][]byte{"f.png": withChunk(greyPNG(t, 3, 1, 2, 3, 4, 5, 6), "eXIf", []byte(exif))})
		s := wantRows(t, want, Options{}, folder)
		if shape := s.Layout().Shape; shape[0] != 2+i/4 {
			t.Errorf("orientation %d gives the shape %v", i+1, shape)
		}
		wantRows(t, want, Options{Colour: true, Columns: "2,5,8,11,14,17"}, folder)
	}
	const upsideDown = "Exif\x00\x00II\x2a\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x03\x00\x00\x00"
	folder := folderOf(t, map[string][]byte{"0.jpg": blockJPEG(t, 10, 200), "1.jpg": withSegment(blockJPEG(t, 200, 10), 0xe1, upsideDown)})
	wantRows(t, "10 200, 10 200", Options{Columns: "1,16"}, folder)
	pictures, err := Pictures(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	if grey, err := pictures[1].Read(t.Context()); err != nil || grey.Pix[0] != 10 {
		t.Errorf("got %v, %v", grey, err)
	}
}

func TestStreamsOfFrames(t *testing.T) {
	pipe := func(frames ...[]byte) Options { return Options{Stdin: bytes.NewReader(slices.Concat(frames...))} }
	first, second := greyPNG(t, 2, 1, 2), greyPNG(t, 2, 7, 3)
	wantRows(t, "1 2, 7 3, 1 2", pipe(first, second, first), "-")
	wantRows(t, "1 2, 7 3", Options{}, write(t, "frames.gz", gzipped(slices.Concat(first, second))))
	wantRows(t, "1 2", pipe(first, []byte("\n")), "-")
	wantError(t, "cut short at about frame 3", pipe(first, second, first[:len(first)-20]), "-")
	wantError(t, "frame 2 is 1x1...frame 1 is 1x2", pipe(first, greyPNG(t, 1, 0)), "-")

	opt := pipe(blockJPEG(t, 10), blockJPEG(t, 255), blockJPEG(t, 40))
	opt.Columns = "1"
	wantRows(t, "10, 255, 40", opt, "-")
	opt = pipe(withSegment(blockJPEG(t, 10), 0xe2, "MPF\x00"), blockJPEG(t, 0, 0)) // a photograph and its preview
	opt.Columns = "1"
	wantRows(t, "10", opt, "-")
}

func TestAnimationsAreRefused(t *testing.T) {
	animation := withChunk(greyPNG(t, 1, 5), "acTL", []byte{0, 0, 0, 20, 0, 0, 0, 0})
	wantError(t, "animation...ffmpeg", Options{}, write(t, "a.png", animation))
	wantError(t, "b.png...animation", Options{}, folderOf(t, map[string][]byte{"a.png": greyPNG(t, 1, 5), "b.png": animation}))
}
