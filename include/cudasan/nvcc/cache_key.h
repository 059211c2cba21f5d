// cudasan-nvcc -E includes this, to put a digest of cudasan's flags and plugin
// where a compiler cache looks.
//
// ccache would not run the preprocessor again for unchanged files, and so would
// miss a change of CUDASAN_FLAGS. It always does if a header mentions __TIME__.

extern const char CUDASAN_CACHE_KEY;
