"""usage: load.py LIBRARY THREADS"""

import ctypes
import sys

print("sum", ctypes.CDLL(sys.argv[1]).fillAndSum(None, int(sys.argv[2])))
