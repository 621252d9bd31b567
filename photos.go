package lento

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
	"github.com/lento/lento/task"
)

// readPhotos returns the photographs in the named folders and files, or nil if there are no names. Each file is opened
// alone, so their sizes may differ.
func (j *job) readPhotos(names []string) (*task.Photos, error) {
	if len(names) == 0 {
		return nil, nil
	}
	photos := new(task.Photos)
	var files []string
	for _, name := range names {
		for _, picture := range picturesIn(name) {
			set, err := dataset.Open(j.ctx, []string{picture}, dataset.Options{})
			if err != nil {
				return nil, option.Errorf("{photos}: %w", err)
			}
			if err := cmp.Or(j.addPhotos(photos, set), set.Close()); err != nil {
				return nil, option.Errorf("{photos}: %s: %w", picture, err)
			}
			files = append(files, set.Files()...)
		}
	}
	return photos, j.checkOutput(files...)
}

// picturesIn returns the pictures of a folder. Any other name is left for the reader to open or to explain.
func picturesIn(name string) (paths []string) {
	entries, _ := os.ReadDir(name)
	for _, entry := range entries {
		ending := strings.ToLower(filepath.Ext(entry.Name()))
		if entry.Name()[0] != '.' && !entry.IsDir() && slices.Contains([]string{".png", ".jpg", ".jpeg"}, ending) {
			paths = append(paths, filepath.Join(name, entry.Name()))
		}
	}
	if paths == nil {
		return []string{name}
	}
	return paths
}

func (j *job) addPhotos(photos *task.Photos, set *dataset.Set) error {
	shape := set.Layout().Shape
	if len(shape) != 2 {
		return errors.New("it is neither a picture nor an array of pictures x height x width")
	}
	if err := checkRoom(3 * float64(set.Rows()) * float64(set.Columns())); err != nil {
		return err
	}
	return set.Scan(j.ctx, func(b dataset.Block) error {
		if b.Missing {
			return errors.New("a picture lacks a value")
		}
		for grey := range slices.Chunk(b.Data, set.Columns()) {
			if err := photos.Add(mat.NewDense(shape[0], shape[1], slices.Clone(grey))); err != nil {
				return err
			}
		}
		return nil
	})
}
