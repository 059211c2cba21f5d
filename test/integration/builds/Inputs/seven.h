#ifndef SEVEN_H
#define SEVEN_H

constexpr int Seven = 7;

#endif
