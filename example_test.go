package lento_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sqfa/baseline"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// rings returns points on two circles, which have the same mean and differ only in their second moments.
func rings() (x *mat.Dense, labels []string) {
	x = mat.NewDense(200, 3, nil)
	for i := range 200 {
		radius, label := 1.0, "inner"
		if i%2 == 1 {
			radius, label = 10, "outer"
		}
		sin, cos := math.Sincos(float64(i))
		x.SetRow(i, []float64{radius * cos, radius * sin, math.Sin(float64(i * i))})
		labels = append(labels, label)
	}
	return x, labels
}

// A model remembers the columns of its file, and finds them by name in another.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "lento"))
	defer func() { _ = os.RemoveAll(dir) }()
	train, test := "x,y,ring\n", "ring,y,x\n"
	points, labels := rings()
	for i, label := range labels {
		train += fmt.Sprintf("%.3f,%.3f,%s\n", points.At(i, 0), points.At(i, 1), label)
		test += fmt.Sprintf("%s,%.3f,%.3f\n", label, 1.1*points.At(i, 1), 1.1*points.At(i, 0))
	}
	path := func(name string) string { return filepath.Join(dir, name) }
	must(0, os.WriteFile(path("train.csv"), []byte(train), 0o600))
	must(0, os.WriteFile(path("test.csv"), []byte(test), 0o600))

	data := lento.Files(path("train.csv")).WithLabels("ring")
	must(lento.Fit(ctx, data, lento.SQFA{}, lento.Settings{Output: path("model.npz")}))

	model := must(lento.Load(path("model.npz")))
	scores := must(lento.Evaluate(ctx, model, lento.Files(path("test.csv")), lento.EvaluateOptions{}, lento.Settings{}))
	fmt.Println(model.Kind(), model.Layout().Names, scores.Accuracy)
	// Output: sqfa [x y] 1.0000
}

func ExampleTransform() {
	x := mat.NewDense(1000, 2, nil)
	for t := range 1000 {
		slow, fast := math.Sin(float64(t)/50), math.Sin(float64(t))
		x.SetRow(t, []float64{slow + fast, fast})
	}
	ctx, method := context.Background(), lento.SFA{Options: sfa.Options{Features: 1}}
	fitted := must(lento.Fit(ctx, lento.Matrices(x), method, lento.Settings{}))
	transformed := must(lento.Transform(ctx, fitted.Model, lento.Matrices(x), lento.TransformOptions{}, lento.Settings{}))
	fmt.Println(transformed.Features.Dims())
	fmt.Printf("delta %.4f\n", fitted.Model.(*lento.SFAModel).Delta[0])
	// Output:
	// 1000 1
	// delta 0.0004
}

func ExamplePredict() {
	ctx := context.Background()
	fitted := must(lento.Fit(ctx, lento.Labelled(rings()), lento.SQFA{}, lento.Settings{}))
	points := mat.NewDense(2, 3, []float64{0, 1, 0, 9, 0, 0})
	predicted := must(lento.Predict(ctx, fitted.Model, lento.Matrices(points), lento.PredictOptions{}, lento.Settings{}))
	fmt.Println(predicted.Labels)
	// Output: [inner outer]
}

func ExampleCompare() {
	var opt lento.CompareOptions
	opt.Methods, opt.Filters = []baseline.Method{baseline.PCA, baseline.SQFA}, 2
	comparison := must(lento.Compare(context.Background(), lento.Labelled(rings()), opt, lento.Settings{}))
	for _, method := range comparison.Methods {
		fmt.Println(method.Name, method.Gaussian.Accuracy, "in", comparison.Folds, "folds")
	}
	// Output:
	// pca 1.0000 in 5 folds
	// sqfa 1.0000 in 5 folds
}

// Each shard could be gathered on another machine.
func ExampleFitStatistics() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "lento"))
	defer func() { _ = os.RemoveAll(dir) }()
	cosines := filepath.Join(dir, "cosines.npz")
	must(lento.Generate(ctx, lento.Cosines{Samples: 1000, Dim: 5}, lento.Settings{Output: cosines}))

	var statistics lento.Statistics
	for i, shard := range []string{"1/2", "2/2"} {
		share := lento.Data{Names: []string{cosines}, Options: dataset.Options{Shard: shard}}
		path := filepath.Join(dir, fmt.Sprint("share", i))
		must(lento.GatherStatistics(ctx, share, lento.SFA{}, lento.GatherOptions{}, lento.Settings{Output: path}))
		statistics.Paths = append(statistics.Paths, path)
	}
	method := must(lento.Recorded[lento.SFA](statistics.Paths[0]))
	method.Features = 2
	fitted := must(lento.FitStatistics(ctx, statistics, method, lento.Settings{}))
	fmt.Println(fitted.Model.Outputs(), "features from", fitted.Model.(*lento.SFAModel).Pairs, "pairs")
	// Output: 2 features from 999 pairs
}
