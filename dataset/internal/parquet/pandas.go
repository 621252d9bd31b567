package parquet

import (
	"encoding/json"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"
)

// frame is what pandas records of the data frame that it saved. It is empty for the files of other writers.
type frame struct {
	// Index holds the name of each column that is part of the index, or else a description of a range.
	Index   []any `json:"index_columns"`
	Columns []struct {
		Name     string `json:"field_name"`
		Type     string `json:"pandas_type"`
		Metadata struct {
			Zone string `json:"timezone"`
		} `json:"metadata"`
	} `json:"columns"`
}

func readFrame(file *pq.File) (f frame) {
	if text, ok := file.Lookup("pandas"); ok {
		_ = json.Unmarshal([]byte(text), &f) // the columns can be read without it
	}
	return f
}

func (f *frame) isIndex(column string) bool { return slices.Contains(f.Index, any(column)) }

// zone returns the time zone in which to show a column that is stored in UTC. It is nil if the times have none.
func (f *frame) zone(column string) *time.Location {
	for _, c := range f.Columns {
		if c.Name != column {
			continue
		}
		if c.Type == "datetime" {
			return nil // old writers mark all times as UTC
		}
		if fixed, err := time.Parse("-07:00", c.Metadata.Zone); err == nil {
			_, offset := fixed.Zone()
			return time.FixedZone("", offset)
		}
		if named, err := time.LoadLocation(c.Metadata.Zone); err == nil {
			return named
		}
	}
	return time.UTC // the same moments, whatever the zone
}
