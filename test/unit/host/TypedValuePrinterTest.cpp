#include "runtime/host/report/TypedValuePrinter.h"

#include <gtest/gtest.h>

using namespace cudasan;

static std::string print(const std::string &Types, std::string_view Data) {
  const std::optional<TypeTable> Table = TypeTable::parse(
      R"({"values": [{"name": "", "type": 0}], "types": [)" + Types + "]}");
  return Table ? Table->format(Table->Values[0], {Data}, 100) : "no table";
}

static std::string printFloat(const std::string &Format, uint16_t Bits) {
  const bool IsByte = Format[0] == 'e';
  const char Data[] = {char(Bits), char(Bits >> 8)};
  return print(R"({"kind": "float", "format": ")" + Format + R"(", "size": )" +
                   (IsByte ? "1}" : "2}"),
               {Data, sizeof Data});
}

TEST(Values, SmallFloatsHaveTheirLimitsAndSpecialValues) {
  EXPECT_EQ(printFloat("half", 0x7bff), "65504");
  EXPECT_EQ(printFloat("half", 0x0001), "5.9605e-08");
  EXPECT_EQ(printFloat("half", 0x8000), "-0");
  EXPECT_EQ(printFloat("half", 0xfc00), "-inf");
  EXPECT_EQ(printFloat("half", 0x7e00), "nan");
  EXPECT_EQ(printFloat("bfloat", 0x3f80), "1");
  EXPECT_EQ(printFloat("bfloat", 0x7f80), "inf");
  EXPECT_EQ(printFloat("e4m3", 0x7e), "448");
  EXPECT_EQ(printFloat("e4m3", 0x7f), "nan");
  EXPECT_EQ(printFloat("e5m2", 0x7b), "57344");
  EXPECT_EQ(printFloat("e5m2", 0x7c), "inf");
}

TEST(Values, WhatTheCopyLacksIsDropped) {
  const std::string Byte = R"({"kind": "unsigned", "size": 1})";
  EXPECT_EQ(
      print(R"({"kind": "array", "size": 9, "count": 9, "element": 1},)" + Byte,
            "\1\2"),
      "{1, 2, <7 more dropped>}");
  EXPECT_EQ(print(R"({"kind": "record", "size": 2, "fields": [
                        {"name": "a", "type": 1, "offset": 0},
                        {"name": "b", "type": 1, "offset": 8}]},)" +
                      Byte,
                  "\7"),
            "{a = 7, b = <dropped>}");
}

TEST(Values, OtherTypesAreOneNumber) {
  EXPECT_EQ(print(R"({"kind": "bytes", "size": 2})", "\x0f\xa0"), "0xa00f");
}

TEST(Values, ADamagedTableIsRefused) {
  EXPECT_EQ(print(R"({"kind": "sig)", ""), "no table");
  EXPECT_EQ(print(R"({"kind": "other", "size": 1})", ""), "no table");
}
