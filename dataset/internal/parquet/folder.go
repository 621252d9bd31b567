package parquet

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/natural"
)

// Partition is a column that has one value in a whole file. The file lacks it, and a folder named NAME=VALUE gives it.
type Partition struct{ Name, Value string }

// Part is a file of a table that is saved as a folder.
type Part struct {
	Path       string
	Partitions []Partition
}

// List returns the Parquet files in a folder, and in its folders named NAME=VALUE at any depth, in natural order.
func List(folder string) ([]Part, error) { return listBelow(folder, nil) }

func listBelow(folder string, partitions []Partition) (parts []Part, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	natural.Sort(entries, os.DirEntry.Name)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		name, value, isPartition := strings.Cut(entry.Name(), "=")
		switch {
		case name == "_delta_log":
			return nil, errors.New("it is a Delta table, whose folder also holds the files of its earlier versions; " +
				"save the current one as Parquet")
		case strings.HasPrefix(name, "."), strings.HasPrefix(name, "_") && !isPartition: // the writer's own files
		case slices.Contains([]string{".parquet", ".parq", ".pq"}, strings.ToLower(filepath.Ext(path))) && !isFolder(path):
			parts = append(parts, Part{path, partitions})
		case isPartition && isFolder(path):
			below, err := listBelow(path, append(slices.Clip(partitions), Partition{unescape(name), unescape(value)}))
			if err != nil {
				return nil, err
			}
			parts = append(parts, below...)
		}
	}
	return parts, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// unescape decodes a name or a value as Hive writes it, and Spark and Arrow after it.
func unescape(text string) string {
	if text == "__HIVE_DEFAULT_PARTITION__" {
		return "" // missing
	}
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
