"""The layering check accepts what the architecture allows, and names what it does not."""

import unittest

from layering import cycles, faults


class Layering(unittest.TestCase):
    def assert_allowed(self, source: str, header: str) -> None:
        self.assertEqual(faults(source, f"#include {header}\n"), [])

    def assert_refused(self, source: str, header: str, reason: str) -> None:
        (fault,) = faults(source, f"#pragma once\n  #  include {header}  // why\n")
        self.assertIn(f"{source}:2: includes {header[1:-1]}", fault)
        self.assertIn(reason, fault)

    def test_a_folder_includes_only_from_those_before_it(self) -> None:
        self.assert_allowed("pipeline/x/a.cpp", '"pipeline/a.hpp"')
        self.assert_allowed("pipeline/x/a.cpp", '"hal/link/a.hpp"')
        self.assert_allowed("tests/hal/a.cpp", '"ground/a.hpp"')
        self.assert_refused("pipeline/x/a.cpp", '"config/a.hpp"', "config comes after")
        self.assert_refused("ground/x/a.cpp", "<tests/support/a.hpp>", "tests comes after")

    def test_kernels_and_hal_do_not_know_each_other(self) -> None:
        self.assert_refused("hal/x/a.cpp", '"kernels/core/a.hpp"', "do not know each other")
        self.assert_refused("kernels/x/a.cu", '"hal/a.hpp"', "do not know each other")

    def test_nothing_that_flies_includes_sim(self) -> None:
        self.assert_refused("firmware/x/a.cpp", '"sim/a.hpp"', "nothing that flies")
        self.assert_allowed("ground/x/a.cpp", '"sim/a.hpp"')

    def test_the_ground_knows_only_the_wire_of_firmware(self) -> None:
        self.assert_allowed("ground/x/a.cpp", '"firmware/wire/a.pb.h"')
        self.assert_refused("ground/x/a.cpp", '"firmware/a.hpp"', "only firmware/wire")
        self.assert_refused("ground/x/a.cpp", '"firmware/wireless.hpp"', "only firmware/wire")
        self.assert_refused("firmware/wire/a.hpp", '"firmware/a.hpp"', "comes after")

    def test_the_wire_does_not_know_the_pipeline(self) -> None:
        self.assert_allowed("pipeline/x/a.cpp", '"firmware/wire/a.hpp"')
        self.assert_refused("firmware/wire/a.hpp", '"pipeline/x/a.hpp"', "pipeline comes after")

    def test_the_tree_does_not_use_released_interfaces(self) -> None:
        self.assert_allowed("firmware/released/a.cpp", '"pipeline/released/a.hpp"')
        self.assert_refused("ground/x/a.cpp", '"pipeline/released/a.hpp"', "earlier release")

    def test_no_file_lies_loose(self) -> None:
        self.assertIn("sub-folder", faults("pipeline/a.cpp", "")[0])
        self.assertEqual(faults("firmware/flight.cpp", ""), [])

    def test_sub_folders_do_not_include_each_other(self) -> None:
        texts = {"hal/a/a.cpp": '#include "hal/b/b.hpp"', "hal/b/b.hpp": '#include "hal/c/c.hpp"'}
        self.assertEqual(cycles(texts), [])
        (fault,) = cycles(texts | {"hal/c/c.cpp": '#include "hal/a/a.hpp"'})
        for folder in ("hal/a", "hal/b", "hal/c"):
            self.assertIn(folder, fault)

    def test_cuda_headers_stay_in_cuda_files(self) -> None:
        for header in ("<cuda_runtime.h>", "<cublas_v2.h>", "<cub/cub.cuh>", '"kernels/a.cuh"'):
            self.assert_allowed("kernels/x/a.cu", header)
            self.assert_allowed("kernels/x/b.cuh", header)
            self.assert_refused("kernels/x/a.hpp", header, "stay in CUDA files")
        self.assert_allowed("kernels/x/a.cpp", "<cuchar>")

    def test_yaml_starts_at_config(self) -> None:
        self.assert_allowed("config/a.cpp", "<yaml-cpp/yaml.h>")
        self.assert_refused("pipeline/x/a.cpp", "<yaml-cpp/yaml.h>", "no YAML")

    def test_a_relative_path_cannot_go_round_the_rules(self) -> None:
        self.assert_refused("hal/x/a.cpp", '"hal/../sim/a.hpp"', "from the root")
        self.assert_refused("hal/x/a.cpp", '"a.hpp"', "from the root")

    def test_a_new_top_folder_must_be_given_a_place(self) -> None:
        self.assertIn("sources belong in one of", faults("extras/a.cpp", "")[0])


if __name__ == "__main__":
    unittest.main()
