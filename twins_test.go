package lento

import "testing"

func TestTwinName(t *testing.T) {
	for _, c := range []struct{ key, trained, array, want string }{
		{"y", "", "X_test", "y_test"},
		{"seq", "", "X_val", "seq_val"},
		{"y_train", "", "X_test", "y_test"},
		{"ytrain", "", "Xtest", "ytest"},
		{"y_test", "", "X_test", "y_test"},
		{"y_test", "", "X", "y"},
		{"labels", "", "data_test", "labels_test"},
		{"labels_train", "", "data", "labels_train"},
		{"interval", "", "X", "interval"},
		{"interval", "", "X_test", "interval_test"},
		{"y", "X", "X_test", "y_test"},
		{"y", "X_train", "X_test", "y_test"},
		{"y_train", "X_train", "X_test", "y_test"},
		{"y1", "X1", "X2", "y2"},
		{"labels", "data", "data2", "labels2"},
	} {
		if got := twinName(c.key, c.trained, c.array); got != c.want {
			t.Errorf("%s, trained on %q, goes with %s as %s, want %s", c.key, c.trained, c.array, got, c.want)
		}
	}
}
