package task_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/internal/files/npz"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/task"
)

func picture(height, width int, grey func(row, col int) int) *image.Gray {
	p := image.NewGray(image.Rect(0, 0, width, height))
	for i := range p.Pix {
		p.Pix[i] = uint8(grey(i/width, i%width))
	}
	return p
}

func plain(side, grey int) *image.Gray {
	return picture(side, side, func(_, _ int) int { return grey })
}

// With white people for training and black ones for testing, the face is a bright or a dark ellipse on grey.
func TestPositionShowsItsPeopleAtTheLabel(t *testing.T) {
	for people, training := range map[int]int{102: 72, 17: 12, 2: 1} {
		p := task.Pictures{Backgrounds: []*image.Gray{plain(40, 128)}}
		for i := range people {
			p.Faces = append(p.Faces, []*image.Gray{plain(64, 255*min(1, max(0, training-i)))})
		}
		for test, sign := range map[bool]float64{false: 1, true: -1} {
			images, x, err := p.Position(t.Context(), 401, test, 3)
			tm.Must(t, err)
			tm.Near(t, "the labels", []float64{x[0], x[100], x[400]}, []float64{-8, -4, 8}, 1e-14)
			var contrasts, misses []float64
			for i := range x {
				pixels, columns := images.RawRowView(i), []float64(nil)
				background := (pixels[0] + pixels[31] + pixels[992] + pixels[1023]) / 4
				contrast := sign * (pixels[16*32+16+int(x[i])] - background)
				for j, v := range pixels {
					if sign*(v-background) > contrast/2 {
						columns = append(columns, float64(j%32)-15.5)
					}
				}
				contrasts = append(contrasts, contrast)
				if contrast > 0.3 {
					misses = append(misses, math.Abs(stat.Mean(columns, nil)-x[i]))
				}
			}
			if slices.Min(contrasts) < -0.2 || math.Abs(stat.Mean(contrasts, nil)-0.5) > 0.04 || slices.Max(misses) > 0.5 {
				t.Errorf("%d people, test %t: contrasts from %g with the mean %g; the face is off by up to %g",
					people, test, slices.Min(contrasts), stat.Mean(contrasts, nil), slices.Max(misses))
			}
		}
	}
}

func TestDrawnPositionFollowsItsSeed(t *testing.T) {
	draw := func(seed uint64) *mat.Dense {
		images, _, err := task.Pictures{}.Position(t.Context(), 5, false, seed)
		tm.Must(t, err)
		return images
	}
	if first := draw(1); !mat.Equal(first, draw(1)) || mat.Equal(first, draw(2)) {
		t.Error("the images do not follow the seed")
	}
}

func savePNG(t *testing.T, path string, p *image.Gray) {
	var file bytes.Buffer
	tm.Must(t, png.Encode(&file, p))
	tm.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	tm.Must(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func TestPicturesOfAnySize(t *testing.T) {
	t.Chdir(t.TempDir())
	// The middle square of each has a dark left half, and the rest is white.
	for i, size := range [][2]int{{64, 64}, {200, 150}, {20, 46}} {
		height, width := size[0], size[1]
		side := min(height, width)
		p := picture(height, width, func(row, col int) int {
			if row, col = row-(height-side)/2, col-(width-side)/2; row < 0 || row >= side || col < 0 || col >= side/2 {
				return 255
			}
			return 10 * i
		})
		savePNG(t, fmt.Sprintf("flat/p%d.png", 9+i), p)
		savePNG(t, fmt.Sprintf("nested/person%d/%d.png", i/2, i), p)
	}
	for folder, counts := range map[string][]int{"flat": {1, 1, 1}, "nested": {2, 1}} {
		people, err := task.ReadFaces(t.Context(), folder, nil)
		tm.Must(t, err)
		if !slices.EqualFunc(people, counts, func(p []*image.Gray, n int) bool { return len(p) == n }) {
			t.Errorf("%s has %d people, want pictures %v", folder, len(people), counts)
		}
		for i, face := range slices.Concat(people...) {
			if want := picture(64, 64, func(_, col int) int { return max(10*i, col/32*255) }); !bytes.Equal(face.Pix, want.Pix) {
				t.Errorf("face %d of %s begins with %v", i, folder, face.Pix[:64])
			}
		}
	}
	backgrounds, err := task.ReadBackgrounds(t.Context(), "nested", nil)
	tm.Must(t, err)
	got := fmt.Sprint(backgrounds[0].Rect.Max, backgrounds[1].Rect.Max, backgrounds[2].Rect.Max)
	if got != "(128,128) (128,170) (294,128)" {
		t.Errorf("the backgrounds measure %s", got)
	}
}

func TestFolderOfArrays(t *testing.T) {
	dir := t.TempDir()
	for name, n := range map[string]int{"faces4.npz": 3, "backgrounds4.npz": 2} {
		var file bytes.Buffer
		w := npz.NewWriter(&file)
		tm.Must(t, w.Floats("X", []int{n, 4, 4}, make([]float64, 16*n)))
		tm.Must(t, w.Close())
		tm.Must(t, os.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o600))
	}
	people, err := task.ReadFaces(t.Context(), dir, nil)
	tm.Must(t, err)
	backgrounds, err := task.ReadBackgrounds(t.Context(), dir, nil)
	tm.Must(t, err)
	if len(people) != 3 || len(backgrounds) != 2 {
		t.Errorf("%d people and %d backgrounds", len(people), len(backgrounds))
	}
}

func TestPicturesInArrays(t *testing.T) {
	t.Chdir(t.TempDir())
	var file bytes.Buffer
	w := npz.NewWriter(&file)
	for name, a := range map[string]struct {
		shape []int
		value float64
	}{
		"pairs": {[]int{3, 2, 4, 6}, 51}, "colour": {[]int{3, 4, 4, 3}, 0.2},
		"alpha": {[]int{3, 3, 4, 4}, 1},
		"rows":  {[]int{9, 16}, 1}, "signed": {[]int{9, 4, 4}, -1}, "alone": {[]int{1, 12, 12}, 1},
	} {
		tm.Must(t, w.Floats(name, a.shape, slices.Repeat([]float64{a.value}, 144)))
	}
	tm.Must(t, w.Close())
	tm.Must(t, os.WriteFile("a.npz", file.Bytes(), 0o600))
	for name, each := range map[string]int{"pairs": 2, "colour": 1} {
		people, err := task.ReadFaces(t.Context(), "a.npz:"+name, nil)
		tm.Must(t, err)
		if len(people) != 3 || len(people[2]) != each || !bytes.Equal(people[2][0].Pix, plain(64, 51).Pix) {
			t.Errorf("%s gives %d people with %d pictures", name, len(people), len(people[0]))
		}
	}
	for name, want := range map[string]string{
		"a.npz:alpha": "4 channels",
		"a.npz:rows":  "holds no pictures", "a.npz:signed": "no grey level", "a.npz:alone": "one person", ".": "no PNG", "gone": "gone",
	} {
		if _, err := task.ReadFaces(t.Context(), name, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", name, err, want)
		}
	}
}
