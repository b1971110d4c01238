#include <algorithm>
#include <cmath>

#include "tests/ground/commands/command_fixture.hpp"
#include "tests/support/samples.hpp"

namespace swathe::ground {
namespace {

using Labels = std::vector<kernels::Label>;
using Swathe = CommandTest;

TEST_F(Swathe, help_and_version_succeed_and_bad_usage_is_status_two) {
  EXPECT_TRUE(run("--version").out.starts_with("swathe "));
  EXPECT_EQ(run("train --help").status, 0);
  EXPECT_EQ(run("").status, 2);
  EXPECT_TRUE(refuses("fly", {"fly"}));
  EXPECT_TRUE(refuses("score a.hdr", {"TRUTH"}));
  EXPECT_TRUE(refuses("scene -o s --lines -3", {"--lines", "\"-3\"", "from 1 to"}));
  EXPECT_TRUE(refuses("scene -o s --lines 1 --lines 2", {"--lines"}));
  EXPECT_TRUE(refuses("info a.hdr", {"a.hdr", "No such file"}));
}

TEST_F(Swathe, score_counts_no_data_and_unknown_as_wrong_and_skips_the_unlabelled) {
  write_map("truth", 5, {1, 1, 1, 1, 1, 2, 2, 2, 0, 0}, {.classes = {{"none"}, {"Oats \"x\""}}});
  write_map("map", 5, {1, 1, 1, 2, 0, 2, 2, 65535, 1, 2});
  const Outcome score = succeed("score map.hdr truth.hdr");
  EXPECT_EQ(score.number("/pixels"), 8);
  EXPECT_DOUBLE_EQ(score.number("/overall_accuracy"), 5.0 / 8);
  EXPECT_DOUBLE_EQ(score.number("/average_accuracy"), (3.0 / 5 + 2.0 / 3) / 2);
  EXPECT_DOUBLE_EQ(score.number("/kappa"), 0.4);
  EXPECT_EQ(score.json("/classes/0/name"), R"("Oats \"x\"")");
  EXPECT_EQ(score.json("/confusion/labels"), "[0,1,2,65535]");
  EXPECT_EQ(score.json("/confusion/counts"), "[[0,0,0,0],[1,3,1,0],[0,0,2,1],[0,0,0,0]]");
  EXPECT_NE(run("score map.hdr truth.hdr").out.find("62.50%"), std::string::npos);
}

TEST_F(Swathe, score_takes_the_map_of_a_crop_and_a_single_class) {
  write_map("truth", 3, {1, 1, 1, 1, 2, 2});
  write_map("map", 2, {2, 2});
  EXPECT_EQ(succeed("score map.hdr truth.hdr --crop 1,1,1,2").number("/kappa"), 1);
  EXPECT_TRUE(
      refuses("score map.hdr truth.hdr", {"map.hdr", "1 lines and 2 samples", "2 lines and 3"}));
}

TEST_F(Swathe, labels_must_be_whole_numbers_unless_they_mark_no_data) {
  write_map("good", 2, {1, NAN, -1, 2}, {.no_data = -1});
  EXPECT_EQ(succeed("score good.hdr good.hdr").number("/pixels"), 2);
  for (const float label : {-1.0F, 1.5F, 65536.0F, INFINITY}) {
    write_map("bad", 2, {1, 1, label, 1});
    EXPECT_TRUE(refuses("score good.hdr bad.hdr", {"bad.hdr", "line 1, sample 0", "65535"}));
  }
  write_map("empty", 2, {0, 0, 0, 0});
  EXPECT_TRUE(refuses("score good.hdr empty.hdr", {"empty.hdr", "no labelled pixel"}));
}

TEST_F(Swathe, split_draws_the_share_of_each_class_by_its_seed) {
  std::vector<float> labels(200, 1);
  std::fill_n(labels.begin(), 100, 0);
  std::fill_n(labels.begin(), 3, 7);
  write_map("all", 20, labels);
  succeed("split all.hdr --train a.hdr --test b.hdr --share 0.1");
  const Labels train = read_map("a");
  const Labels rest = read_map("b");
  EXPECT_EQ(std::ranges::count(train, 1), 10);
  EXPECT_EQ(std::ranges::count(train, 7), 1);
  for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(train[i] + rest[i], labels[i]);

  succeed("split all.hdr --train c.hdr --test d.hdr");
  EXPECT_EQ(read_map("c"), train);
  succeed("split all.hdr --train c.hdr --test d.hdr --seed 2");
  EXPECT_NE(read_map("c"), train);
  EXPECT_TRUE(refuses("split all.hdr --train e.hdr --test ./e.hdr", {"two outputs"}));
}

TEST_F(Swathe, convert_keeps_values_and_metadata_and_moves_a_crop) {
  const test::Cube cube{3, 4, test::random_samples(12, 2, 1)};
  write("a", cube,
        {.wavelengths_nm = {450, 550},
         .no_data = -1,
         .georeference = {"UTM, 1, 1, 100, 900, 10, 10"}});
  succeed("convert a.img -o new/b.hdr");
  EXPECT_EQ(read("new/b").pixels, cube.pixels);
  succeed("convert a.hdr -o c.hdr --crop 1,2,2,2");
  EXPECT_EQ(read("c").pixels(0, 1), cube.pixels(6, 1));
  const Outcome info = succeed("info c.hdr");
  EXPECT_EQ(info.json("/kind"), "\"cube\"");
  EXPECT_EQ(info.json("/wavelengths_nm"), "[450.0,550.0]");
  EXPECT_EQ(info.number("/no_data"), -1);
  EXPECT_EQ(info.json("/map_info"), "\"UTM, 1, 1, 120, 890, 10, 10\"");
}

TEST_F(Swathe, convert_names_the_classes_of_a_numpy_map) {
  const std::string dictionary = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n";
  folder_.write("a.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) +
                             '\0' + dictionary + "\1\2\1\2\1\1");
  succeed("convert a.npy -o a.hdr --class-names Oats,Maïs");
  EXPECT_EQ(read_map("a"), (Labels{1, 1, 1, 2, 2, 1}));
  const Outcome info = succeed("info a.hdr");
  EXPECT_EQ(info.json("/classes/1"), R"({"label":2,"name":"Maïs","pixels":2})");
  EXPECT_TRUE(refuses("convert a.npy -o b.hdr --class-names Oats", {"1 names", "up to 2"}));
}

TEST_F(Swathe, an_output_never_replaces_an_input) {
  write_map("a", 1, {1});
  std::filesystem::create_symlink("a.img", "b.img");
  EXPECT_TRUE(refuses("convert a.img -o a.hdr", {"a.hdr", "is an input"}));
  EXPECT_TRUE(refuses("convert a.hdr -o b.hdr", {"b.img", "is an input"}));
}

TEST_F(Swathe, info_shows_a_mission_with_its_defaults) {
  folder_.write("m.yaml", "tile: {lines: 8}");
  const Outcome info = succeed("info m.yaml");
  EXPECT_EQ(info.json("/settings/tile.lines"), "\"8\"");
  EXPECT_EQ(info.json("/settings/train.classifier"), "\"opf\"");
}

class Train : public CommandTest {
 protected:
  Train() { succeed("scene -o . --lines 24 --samples 20 --bands 6 --classes 3"); }
};

TEST_F(Train, a_model_has_the_legend_of_its_maps_and_the_stages_of_its_mission) {
  write_map("first", 20, std::vector<float>(480, 1), {.classes = {{"-"}, {"Oats", {{1, 2, 255}}}}});
  write_map("second", 20, std::vector<float>(480, 3));
  folder_.write("m.yaml", "train: {embedding: none, classifier: dann}");
  const Outcome trained = succeed(
      "train cube.hdr --labels first.hdr cube.img --labels second.hdr -o a.model -c m.yaml --set "
      "train.classifier=knn "
      "--set train.region_pixels=0 --backend cpu");
  EXPECT_EQ(trained.json("/stages"),
            R"(["prepare","drift","anomaly","preview","region-spectra","knn","confidence"])");
  EXPECT_EQ(trained.number("/labelled_pixels"), 960);
  const Outcome info = succeed("info a.model");
  EXPECT_EQ(info.json("/model_id"), trained.json("/model_id"));
  EXPECT_EQ(info.json("/classes/0"), R"({"color":"#0102ff","label":1,"name":"Oats"})");
  EXPECT_EQ(info.json("/classes/2/name"), "\"Class 3\"");
}

TEST_F(Train, the_model_does_not_depend_on_the_thread_count) {
  succeed("train cube.hdr --labels truth.hdr -o a.model --backend cpu --threads 1");
  succeed("train cube.hdr --labels truth.hdr -o b.model --backend cpu --threads 3");
  EXPECT_TRUE(folder_.read("a.model") == folder_.read("b.model"));
  folder_.write("cut.model", folder_.read("a.model").substr(0, 100));
  EXPECT_TRUE(refuses("info cut.model", {"cut.model"}));
}

TEST_F(Train, labels_and_cubes_that_do_not_belong_together_are_refused) {
  write_map("small", 2, {1, 2});
  write_map("blank", 20, std::vector<float>(480, 0));
  write_map("renamed", 20, std::vector<float>(480, 1), {.classes = {{"-"}, {"Oats"}}});
  const std::string train = "train -o a.model cube.hdr ";
  EXPECT_TRUE(refuses(train + "--labels small.hdr", {"small.hdr", "24 lines and 20 samples"}));
  EXPECT_TRUE(refuses(train + "--labels cube.hdr", {"6 bands"}));
  EXPECT_TRUE(refuses(train + "--labels blank.hdr", {"blank.hdr", "no labelled pixel"}));
  EXPECT_TRUE(refuses(train + "--labels truth.hdr --labels truth.hdr", {"2 label maps for 1"}));
  EXPECT_TRUE(refuses(train + "small.hdr --labels truth.hdr", {"small.hdr", "6 bands"}));
  EXPECT_TRUE(
      refuses(train + "cube.hdr --labels truth.hdr --labels renamed.hdr", {"renamed.hdr", "Oats"}));
  EXPECT_TRUE(refuses(train + "--labels truth.hdr --set train.anchor=9", {"train.anchors"}));
}

}  // namespace
}  // namespace swathe::ground
