package lento

import (
	"path/filepath"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
)

// checkDistancesFile is [job.checkOutput] for SaveDistances.
func (o SQFA) checkDistancesFile(j *job, inputs []string) error {
	if o.SaveDistances == "" {
		return nil
	}
	if filepath.Clean(o.SaveDistances) == filepath.Clean(j.Output) {
		return option.Invalidf("{save-distances} and {output} name the same file")
	}
	if err := safefile.Distinct(o.SaveDistances, inputs); err != nil {
		return option.Invalid(err)
	}
	out, err := dataset.Create(o.SaveDistances, []string{"class"})
	if err == nil {
		out.Abort()
	}
	return err
}

// save implements [savesMore].
func (o SQFA) save(fitted Model, path string) error {
	m := fitted.(*SQFAModel)
	saveModel := func() error {
		if path == "" {
			return nil
		}
		return m.Save(path)
	}
	if o.SaveDistances == "" || m.Distances == nil {
		return saveModel()
	}
	out, err := dataset.Create(o.SaveDistances, m.Labels)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := out.Write(m.Distances.RawMatrix().Data, m.Classes, nil); err != nil {
		return err
	}
	if err := saveModel(); err != nil {
		return err
	}
	return out.Commit()
}
