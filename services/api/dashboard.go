package api

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

//go:embed dashboard
var dashboardFiles embed.FS

// The system's own table of types may be wrong, and a browser will not run a module that is mislabelled.
var dashboardTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

func serveDashboard(w http.ResponseWriter, r *http.Request) {
	if media, known := dashboardTypes[path.Ext(r.URL.Path)]; known {
		w.Header().Set("Content-Type", media)
	}
	files, _ := fs.Sub(dashboardFiles, "dashboard") // fails only for an invalid name
	http.FileServerFS(files).ServeHTTP(w, r)
}
