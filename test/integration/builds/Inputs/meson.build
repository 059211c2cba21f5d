project('user', 'cpp', 'cuda')
executable('app', 'main.cpp', 'fill.cu', dependencies: dependency('cuda'))
