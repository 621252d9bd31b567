package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
)

// ReadFaces reads the pictures of at least two people, and scales the middle square of each to 64 x 64 pixels. The name
// is that of an array (people x height x width, or people x pictures x height x width), of a folder with a picture for
// each person, or of a folder with a folder for each. A folder without pictures stands for its one array whose name begins
// with "faces". progress, if set, is told the share that is read.
func ReadFaces(ctx context.Context, name string, progress func(done float64)) ([][]*image.Gray, error) {
	people, err := readGroups(ctx, name, "faces", progress, func(_, _ int) (int, int) { return faceSide, faceSide })
	if err == nil && len(people) < 2 {
		err = fmt.Errorf("%s holds one person, and the task needs one for training and another for testing", name)
	}
	return people, err
}

// ReadBackgrounds reads pictures as ReadFaces does, and scales the shorter side of each to 128 pixels. The array in a folder
// is the one whose name begins with "backgrounds".
func ReadBackgrounds(ctx context.Context, name string, progress func(done float64)) ([]*image.Gray, error) {
	groups, err := readGroups(ctx, name, "backgrounds", progress, func(height, width int) (int, int) {
		scaled := func(side int) int { return min(4*backgroundSide, side*backgroundSide/min(height, width)) }
		return scaled(height), scaled(width)
	})
	return slices.Concat(groups...), err
}

// sizer gives the size to which a picture is scaled.
type sizer func(height, width int) (int, int)

// readGroups returns a group of pictures for each row of an array, each picture of a folder, or each of its folders.
func readGroups(ctx context.Context, name, kind string, progress func(float64), size sizer) (groups [][]*image.Gray, err error) {
	entries, err := os.ReadDir(name)
	if err != nil {
		return readRows(ctx, name, size)
	}
	if array := onlyArray(entries, kind); array != "" {
		return readRows(ctx, filepath.Join(name, array), size)
	}
	var files [][]dataset.Picture // of each group
	for _, folder := range pictureFolders(name, entries) {
		pictures, err := dataset.Pictures(ctx, folder)
		if err != nil {
			return nil, err
		}
		if folder == name {
			files = slices.Collect(slices.Chunk(pictures, 1))
		} else {
			files = append(files, pictures)
		}
	}
	height, width := size(1, 2)
	if err := checkRoom(name, float64(len(slices.Concat(files...))*height*width)); err != nil {
		return nil, err
	}
	groups = make([][]*image.Gray, len(files))
	for i, pictures := range files {
		for _, picture := range pictures {
			p, err := picture.Read(ctx)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			height, width := size(p.Rect.Dy(), p.Rect.Dx())
			groups[i] = append(groups[i], quantize(resize(p.Pix, p.Rect.Dy(), p.Rect.Dx(), height, width), width))
		}
		if progress != nil {
			progress(float64(i+1) / float64(len(files)))
		}
	}
	return groups, nil
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func isPicture(name string) bool { return hasExtension(name, ".png", ".jpg", ".jpeg") }

// onlyArray returns the array whose name begins with kind, if a folder has just one, and neither pictures nor folders.
func onlyArray(entries []os.DirEntry, kind string) (array string) {
	for _, entry := range entries {
		name := entry.Name()
		named := strings.HasPrefix(strings.ToLower(name), kind) && hasExtension(name, ".npy", ".npz", ".mat")
		if entry.IsDir() || isPicture(name) || named && array != "" {
			return ""
		} else if named {
			array = name
		}
	}
	return array
}

// pictureFolders returns the folders inside one that holds folders and no picture, and otherwise that one.
func pictureFolders(folder string, entries []os.DirEntry) (inner []string) {
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err != nil || strings.HasPrefix(entry.Name(), ".") {
			continue
		} else if info.IsDir() {
			inner = append(inner, path)
		} else if isPicture(path) {
			return []string{folder}
		}
	}
	if inner == nil {
		return []string{folder}
	}
	return inner
}

func checkRoom(name string, need float64) error {
	if memory := float64(hostmem.Available()); need > memory {
		return fmt.Errorf("out of memory: the pictures of %s need %s where %s is available; use fewer",
			name, hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

// readRows returns the pictures in each row of some data. Their values run from 0 to 255, or all from 0 to 1.
func readRows(ctx context.Context, name string, size sizer) (groups [][]*image.Gray, err error) {
	set, err := dataset.Open(ctx, []string{name}, dataset.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, set.Close()) }()
	shape, channels := set.Layout().Shape, 1
	if n := len(shape); n > 2 && (shape[n-1] == 1 || shape[n-1] == 3) {
		shape, channels = shape[:n-1], shape[n-1]
	}
	if len(shape) == 3 && shape[2] <= 4 {
		return nil, fmt.Errorf("the pictures of %s have %d channels: give them 1 or 3, without transparency", name, shape[2])
	} else if len(shape) < 2 || len(shape) > 3 {
		return nil, fmt.Errorf("%s holds no pictures: name a folder of them, or an array of n x height x width", name)
	}
	height, width := shape[len(shape)-2], shape[len(shape)-1]
	toHeight, toWidth := size(height, width)
	pictures := float64(set.Rows()) * float64(set.Columns()/(height*width*channels))
	if err := checkRoom(name, (8+1)*pictures*float64(toHeight*toWidth)); err != nil { // as floats, and then as bytes
		return nil, err
	}
	var scaled [][][]float64
	top := 0.0
	err = set.Scan(ctx, func(b dataset.Block) error {
		if b.Missing || floats.Min(b.Data) < 0 || floats.Max(b.Data) > 255 {
			return fmt.Errorf("%s has a value that is missing or no grey level; scale them from 0 to 255, or from 0 to 1", name)
		}
		top = max(top, floats.Max(b.Data))
		for row := range slices.Chunk(b.Data, set.Columns()) {
			var group [][]float64
			for picture := range slices.Chunk(row, height*width*channels) {
				group = append(group, resize(picture, height, width, toHeight, toWidth))
			}
			scaled = append(scaled, group)
		}
		return nil
	})
	groups = make([][]*image.Gray, len(scaled))
	for i, group := range scaled {
		for _, grey := range group {
			if top <= 1 {
				floats.Scale(255, grey)
			}
			groups[i] = append(groups[i], quantize(grey, toWidth))
		}
	}
	return groups, err
}

// resize scales as much of the middle of a picture as has the new shape. Each new pixel is the mean over its area, and
// over the channels.
func resize[T uint8 | float64](picture []T, height, width, toHeight, toWidth int) []float64 {
	channels := len(picture) / (height * width)
	step := min(float64(height)/float64(toHeight), float64(width)/float64(toWidth))
	cover := func(to, toSide, side int, visit func(from int, share float64)) {
		start := float64(side)/2 + step*(float64(to)-float64(toSide)/2)
		for from := max(0, int(start)); from < side && float64(from) < start+step; from++ {
			visit(from, (math.Min(float64(from+1), start+step)-math.Max(float64(from), start))/step)
		}
	}
	out, line := make([]float64, toHeight*toWidth), make([]float64, width*channels)
	for row := range toHeight {
		clear(line)
		cover(row, toHeight, height, func(y int, share float64) {
			for x, v := range picture[y*len(line):][:len(line)] {
				line[x] += share * float64(v)
			}
		})
		for col := range toWidth {
			cover(col, toWidth, width, func(x int, share float64) {
				out[row*toWidth+col] += share * floats.Sum(line[x*channels:][:channels]) / float64(channels)
			})
		}
	}
	return out
}

// quantize returns the picture with the given rows of grey values.
func quantize(grey []float64, width int) *image.Gray {
	p := image.NewGray(image.Rect(0, 0, width, len(grey)/width))
	for i, v := range grey {
		p.Pix[i] = uint8(min(255, max(0, math.Round(v))))
	}
	return p
}
